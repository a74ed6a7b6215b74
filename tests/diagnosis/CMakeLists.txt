add_doctest_folder(simdjson::simdjson)
