# Builds each template's text into the program.
file(GLOB files CONFIGURE_DEPENDS *.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT include/built_in_templates.inc CONTENT "@entries@" @ONLY)

# The projects that `spile init` and `spile demo` write.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  projects/starter.yaml projects/demo.yaml)
file(READ projects/starter.yaml starter)
file(READ projects/demo.yaml demo)
file(CONFIGURE OUTPUT include/projects.inc @ONLY CONTENT [[
constexpr std::string_view kStarterProject = R"project(@starter@)project";
constexpr std::string_view kDemoProject = R"project(@demo@)project";
]])

add_library(spile_templates INTERFACE)
target_include_directories(spile_templates INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
