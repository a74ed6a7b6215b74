add_doctest_folder()
