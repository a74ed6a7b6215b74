# Playwright drives the system's Chromium against the real executable.
npm_packages(packages)
add_custom_target(browser_test_packages ALL DEPENDS ${packages})
add_test(NAME browser
         COMMAND ${NODE} node_modules/@playwright/test/cli.js test --output ${CMAKE_CURRENT_BINARY_DIR}/results
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(browser PROPERTIES ENVIRONMENT "SKEWSCOPE=$<TARGET_FILE:skewscope>" PROCESSORS 2)
