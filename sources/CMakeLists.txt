add_folder_library(skewscope_sources .)
target_link_libraries(skewscope_sources PUBLIC skewscope_storage
                      PRIVATE pugixml::pugixml simdjson::simdjson PkgConfig::re2)
target_compile_definitions(skewscope_sources PRIVATE SKEWSCOPE_VERSION="${PROJECT_VERSION}")
target_include_directories(skewscope_sources SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})
