// Event text, all the way: parser, builder, diagnosis and JSON report.
#include <simdjson.h>

#include "analyzer/eventlog/read_log.h"
#include "analyzer/report/json_report.h"
#include "tests/fuzz/fuzzing.h"

namespace skewscope::test {
namespace {

void report_on(const Application& app) {
  JsonWriter json;
  write_report(json, app, analyze(app));
  static simdjson::dom::parser checker;
  require(checker.parse(json.take()).error() == simdjson::SUCCESS, "the report is valid JSON in UTF-8");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read_log("input", std::make_unique<MemorySource>(as_text(data, size)), fuzzing_options(),
           {[](Application&& app) { report_on(app); }, [](const Refusal&) {}});
  return 0;
}

}  // namespace skewscope::test
