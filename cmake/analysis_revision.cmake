# Run at build time: writes to OUTPUT a function that gives a hash of the files in SOURCES.
set(hashes "")
foreach(file IN LISTS SOURCES)
  file(SHA256 ${file} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 revision "${hashes}")
string(SUBSTRING ${revision} 0 16 revision)
file(WRITE ${OUTPUT} "#include \"analyzer/analysis_revision.h\"
std::string_view skewscope::analysis_revision() { return \"${revision}\"; }
")
