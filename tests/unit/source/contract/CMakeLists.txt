# The contract that every source must pass. The real sources read from a sandbox that it starts.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(source_contract_test EXCLUDE_FROM_ALL ${sources})
target_include_directories(source_contract_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
target_compile_definitions(source_contract_test PRIVATE SPILE_SANDBOX="$<TARGET_FILE:spile-sandbox>")
target_link_libraries(source_contract_test PRIVATE
  spile_source_abap spile_source_ariba spile_source_odata GTest::gmock_main)
spile_test_program(source_contract_test)
add_dependencies(source_contract_test spile-sandbox)
add_test(NAME source_contract COMMAND source_contract_test)
