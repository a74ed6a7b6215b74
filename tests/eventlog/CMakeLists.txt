add_doctest_folder(PkgConfig::archive PkgConfig::codecs simdjson::simdjson)
