add_folder_library(skewscope_server .)
target_link_libraries(skewscope_server PUBLIC skewscope_storage
                      PRIVATE skewscope_web Boost::url CURL::libcurl simdjson::simdjson spdlog::spdlog tomlplusplus::tomlplusplus)
target_compile_definitions(skewscope_server PRIVATE SKEWSCOPE_VERSION="${PROJECT_VERSION}")
# Beast takes as long to compile as a whole batch.
set_source_files_properties(http/listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
