add_doctest_folder(skewscope_server simdjson::simdjson PkgConfig::deflate PkgConfig::re2)
