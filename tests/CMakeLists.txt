# One test executable per folder here, each built from all of its .cpp files.
find_package(doctest REQUIRED)

add_folder_library(skewscope_test_support support)
target_link_libraries(skewscope_test_support PUBLIC skewscope_analyzer doctest::doctest)
target_compile_definitions(skewscope_test_support PRIVATE SKEWSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SKEWSCOPE_EXECUTABLE="$<TARGET_FILE:skewscope>")
set_source_files_properties(support/test_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# add_doctest_folder(LIBRARY...): called by a folder's own CMakeLists.txt.
function(add_doctest_folder)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE skewscope_test_support ${ARGN})
  # Test code gains nothing from optimisation but a longer build.
  target_compile_options(test_${folder} PRIVATE -O0)
  add_dependencies(test_${folder} skewscope)
  add_test(NAME ${folder} COMMAND test_${folder})
endfunction()

# The fuzz targets have a build of their own.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER lists EXCLUDE REGEX "/fuzz/CMakeLists.txt$")
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
