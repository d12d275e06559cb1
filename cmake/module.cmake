add_custom_target(unit_tests)
add_custom_target(simulations)

function(spile_test_program target)
  target_precompile_headers(${target} REUSE_FROM precompiled)
  add_dependencies(unit_tests ${target})
endfunction()

# A simulation runs in full where it is optimised, and with fewer cases elsewhere.
function(spile_simulation test)
  add_dependencies(simulations ${test}_test)
  set_tests_properties(${test} PROPERTIES LABELS simulation)
  if(CMAKE_BUILD_TYPE STREQUAL Debug)
    set_tests_properties(${test} PROPERTIES
      ENVIRONMENT "RC_PARAMS=seed=1 max_success=75;SPILE_SEEDS=6;SPILE_DAYS=50")
  endif()
endfunction()

# spile_module(FOLDER [USES folder...] [LIBRARIES library...] [SIMULATES])
#
# Makes a library of src/spile/FOLDER, and a test program of tests/unit/FOLDER. Each folder gets an
# include root that holds it alone, so including a folder that USES does not reach fails to compile.
function(spile_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SIMULATES" "" "USES;LIBRARIES")
  string(REPLACE "/" "_" name ${folder})
  list(TRANSFORM arg_USES REPLACE "/" "_")
  list(TRANSFORM arg_USES PREPEND spile_)

  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.h)
  file(REMOVE_RECURSE ${root})
  file(MAKE_DIRECTORY ${root}/spile/${folder})
  foreach(header IN LISTS headers)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${root}/spile/${header} SYMBOLIC)
  endforeach()

  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(sources)
    add_library(spile_${name} STATIC ${sources})
    target_include_directories(spile_${name} PUBLIC ${root})
    target_link_libraries(spile_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
    target_precompile_headers(spile_${name} REUSE_FROM precompiled)
  else()
    add_library(spile_${name} INTERFACE)
    target_include_directories(spile_${name} INTERFACE ${root})
    target_link_libraries(spile_${name} INTERFACE ${arg_USES} ${arg_LIBRARIES})
  endif()

  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/unit/${folder}/*.cc)
  if(BUILD_TESTING AND tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
    target_link_libraries(${name}_test PRIVATE spile_${name} GTest::gmock_main rapidcheck)
    target_compile_options(${name}_test PRIVATE
      --warning-suppression-mappings=${PROJECT_SOURCE_DIR}/tests/unit/warnings.supp)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES TIMEOUT 1500 ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
    spile_test_program(${name}_test)
    if(arg_SIMULATES)
      spile_simulation(${name})
    endif()
  endif()
endfunction()
