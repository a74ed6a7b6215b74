add_folder_library(skewscope_model model)
target_link_libraries(skewscope_model PUBLIC fmt::fmt Boost::headers Threads::Threads)

add_folder_library(skewscope_eventlog eventlog)
target_link_libraries(skewscope_eventlog PUBLIC skewscope_model
                      PRIVATE simdjson::simdjson PkgConfig::codecs PkgConfig::re2)
target_compile_definitions(skewscope_eventlog PRIVATE ZLIB_CONST)
# In a batch the compiler inlines less, and this file is most of the running time.
set_source_files_properties(eventlog/parse/task_events.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_folder_library(skewscope_analyzer stats diagnosis history report)
file(GLOB rule_pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/rules/*.md)
embed_files(skewscope_analyzer rule_pages ${rule_pages})
target_link_libraries(skewscope_analyzer PUBLIC skewscope_eventlog PRIVATE PkgConfig::re2 tomlplusplus::tomlplusplus)
