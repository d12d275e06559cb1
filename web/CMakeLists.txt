file(GLOB_RECURSE inputs CONFIGURE_DEPENDS src/* public/*)
set(dist ${CMAKE_CURRENT_BINARY_DIR}/dist)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)

add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tool vite build --configLoader native --logLevel warn
          --outDir ${dist} --emptyOutDir
  COMMAND ${CMAKE_COMMAND} -DDIST=${dist} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${inputs} index.html package-lock.json tsconfig.json vite.config.ts embed.cmake
  COMMENT "Building the console"
  VERBATIM)

add_library(spile_web STATIC ${embedded})
target_compile_options(spile_web PRIVATE -Wno-c23-extensions) # For #embed.
target_include_directories(spile_web PUBLIC include)
# The file holds only data: clang-tidy has nothing to read, and ccache nothing to save.
set_target_properties(spile_web PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_COMPILER_LAUNCHER "")
