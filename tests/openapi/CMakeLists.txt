# Lints the OpenAPI document, and holds real replies against it.
npm_packages(packages)
add_custom_target(openapi_test_packages ALL DEPENDS ${packages})
add_test(NAME openapi COMMAND ${NODE} --test openapi.test.js WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(openapi PROPERTIES ENVIRONMENT "SKEWSCOPE=$<TARGET_FILE:skewscope>" TIMEOUT 180)
