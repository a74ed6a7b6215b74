file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(skewscope ${sources})
target_link_libraries(skewscope PRIVATE skewscope_server skewscope_web CLI11::CLI11)
target_compile_definitions(skewscope PRIVATE SKEWSCOPE_VERSION="${PROJECT_VERSION}")
