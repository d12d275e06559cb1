# Builds the recipes' text into the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sap-tables.yaml)
file(READ sap-tables.yaml text)
file(CONFIGURE OUTPUT include/sap_recipes.inc CONTENT "R\"recipes(@text@)recipes\"" @ONLY)

add_library(spile_recipes INTERFACE)
target_include_directories(spile_recipes INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
