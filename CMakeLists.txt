cmake_minimum_required(VERSION 3.29)
project(spile VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Reading the libraries' headers is most of the build, so each target is compiled as one unit.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-subobject-linkage)
add_link_options(LINKER:--as-needed)

option(BUILD_TESTING "Define the tests' targets, which need GoogleTest and RapidCheck" ON)

include(cmake/dependencies.cmake)
include(cmake/module.cmake)

enable_testing()
add_subdirectory(templates)
add_subdirectory(web)
add_subdirectory(src/spile)
add_subdirectory(sandbox)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests/preload)
  add_subdirectory(tests/fuzz)
endif()
