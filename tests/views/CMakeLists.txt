add_doctest_folder()
target_sources(test_views PRIVATE ../server/support/json.cpp)
