# embed_files(TARGET FUNCTION FILE...): compiles the files into the target, and defines
# std::span<const EmbeddedFile> skewscope::FUNCTION(), which lists them by file name (analyzer/embedded_file.h).
function(embed_files target function)
  set(blobs "")
  set(entries "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "${function}_${name}" symbol)
    string(APPEND blobs "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n"
           "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${file}\"\n${symbol}_end:\n.popsection)\");\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/generated/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "analyzer/embedded_file.h"
@blobs@
namespace skewscope {
std::span<const EmbeddedFile> @function@() {
  static const EmbeddedFile files[] = {
@entries@  };
  return files;
}
}  // namespace skewscope
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
