file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(skewscope ${sources})
target_link_libraries(skewscope PRIVATE skewscope_server skewscope_web CLI11::CLI11)
target_compile_definitions(skewscope PRIVATE SKEWSCOPE_VERSION="${PROJECT_VERSION}")
# One thread frees what another has parsed, which glibc's allocator does under a lock. Sanitizers bring their own.
if(NOT SKEWSCOPE_SANITIZE)
  target_link_libraries(skewscope PRIVATE mimalloc)
  target_compile_definitions(skewscope PRIVATE SKEWSCOPE_MIMALLOC)
endif()
