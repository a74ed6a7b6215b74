add_doctest_folder(PkgConfig::codecs simdjson::simdjson)
