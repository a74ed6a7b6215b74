add_doctest_folder(skewscope_sources)

# The real executable against stand-ins that fail on demand. scripts/test-s3 and scripts/test-spark use real servers.
add_test(NAME remote COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/remote_test.py)
set_tests_properties(remote PROPERTIES TIMEOUT 300
                     ENVIRONMENT "SKEWSCOPE=$<TARGET_FILE:skewscope>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
