# The protocol's official client against the real executable.
npm_packages(packages)
add_custom_target(mcp_test_packages ALL DEPENDS ${packages})
add_test(NAME mcp COMMAND ${NODE} --test mcp.test.js WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(mcp PROPERTIES ENVIRONMENT "SKEWSCOPE=$<TARGET_FILE:skewscope>" TIMEOUT 120)
