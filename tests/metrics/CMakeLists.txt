# Debian's promtool and Prometheus against the real executable.
add_test(NAME metrics COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/metrics_test.py)
set_tests_properties(metrics PROPERTIES TIMEOUT 180
                     ENVIRONMENT "SKEWSCOPE=$<TARGET_FILE:skewscope>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
