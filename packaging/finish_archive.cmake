# CPack runs this when the archive's files are in place.
execute_process(
  COMMAND python ${CMAKE_CURRENT_LIST_DIR}/finish_archive.py ${CPACK_TEMPORARY_DIRECTORY}
  COMMAND_ERROR_IS_FATAL ANY)
