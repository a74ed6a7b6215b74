# Every library comes from Debian: scripts/setup lists the packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(SQLite3 3.37 REQUIRED)
find_package(spdlog REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(fmt REQUIRED)
find_package(mimalloc REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
# Its development checks cap nesting at 1,024 levels, which real plans pass. They also change the size of its parser,
# so every target must agree.
target_compile_definitions(simdjson::simdjson INTERFACE SIMDJSON_DEVELOPMENT_CHECKS=0)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET libzstd liblz4 snappy liblzf libxxhash zlib)
# This and libcurl are not linked: see analyzer/lazy_library.h.
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
