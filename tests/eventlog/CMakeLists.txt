add_doctest_folder(PkgConfig::codecs)
