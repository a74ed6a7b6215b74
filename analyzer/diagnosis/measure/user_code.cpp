#include "analyzer/diagnosis/measure/user_code.h"

#include <fmt/core.h>

#include <ranges>
#include <utility>

#include "analyzer/diagnosis/measure/lines.h"

#include "analyzer/model/stream_names.h"

namespace skewscope {
namespace {

constexpr std::size_t max_trace_bytes = 160;

bool is_library_frame(std::string_view frame) {
  return !frame.starts_with("org.apache.spark.examples.") && opens_with_any(frame, {"org.apache.",
                                                                                    "java.",
                                                                                    "javax.",
                                                                                    "scala.",
                                                                                    "sun.",
                                                                                    "com.sun.",
                                                                                    "jdk.",
                                                                                    "py4j.",
                                                                                    "com.databricks.",
                                                                                    "io.delta.",
                                                                                    "org.sparkproject.",
                                                                                    "io.netty.",
                                                                                    "io.grpc.",
                                                                                    "com.amazon",
                                                                                    "software.amazon.",
                                                                                    "com.google.",
                                                                                    "com.microsoft.",
                                                                                    "com.azure.",
                                                                                    "com.nvidia.",
                                                                                    "ai.rapids.",
                                                                                    "com.fasterxml.",
                                                                                    "com.esotericsoftware.",
                                                                                    "com.univocity.",
                                                                                    "com.github.luben.",
                                                                                    "org.xerial.",
                                                                                    "net.jpountz.",
                                                                                    "net.razorvine.",
                                                                                    "org.codehaus.",
                                                                                    "org.postgresql.",
                                                                                    "com.mysql.",
                                                                                    "oracle.",
                                                                                    "net.snowflake.",
                                                                                    "org.rocksdb.",
                                                                                    "org.json4s.",
                                                                                    "shaded.",
                                                                                    "sparklyr."});
}

bool is_sparks_python(std::string_view path) {
  return has_any(path, {"/pyspark/", "/py4j/", "/dbruntime/", "<frozen "});
}

// Python's own, and those that Spark calls itself to move rows.
bool is_python_library(std::string_view path) {
  const bool is_installed = contains(path, "-packages/");
  return is_sparks_python(path) || path.ends_with(".pyx") || path.ends_with(".pxi") ||
         has_any(path, {"-packages/pandas/", "-packages/numpy/", "-packages/pyarrow/"}) ||
         (!is_installed && has_any(path, {"/lib/python", "/lib64/python"}));
}

// Py4J, AQE's threads and Spark's own actions leave call sites in these.
bool is_sparks_file(std::string_view path) {
  return is_sparks_python(path) ||
         opens_with_any(path,
                        {"NativeMethodAccessorImpl.", "DirectMethodHandleAccessor.", "Method.java", "<unknown>",
                         "CompletableFuture.", "FutureTask.", "ThreadPoolExecutor.", "Thread.java", "PythonRDD.",
                         "SerDeUtil.", "SparkHadoopWriter.", "DriverLocal.", "SQLDriverLocal.", "generated.java"});
}

// "/app/job.py:6"
std::optional<CodePlace> place_from(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return std::nullopt;
  const std::int64_t line = parse_integer(text.substr(colon + 1)).value_or(0);
  if (line <= 0 || is_sparks_file(text)) return std::nullopt;
  return CodePlace{.path = std::string(text.substr(0, colon)), .line = line};
}

bool is_script(std::string_view path) {
  return path.ends_with(".py") || path.ends_with(".R") || path.ends_with(".sql") || path.ends_with(".ipynb") ||
         path.starts_with('<') || contains(path, "command-");
}

// "count at /app/job.py:6", or a description that is only the place. A file of the JVM's may be a library's, which
// only the call stack can tell.
std::optional<CodePlace> place_in_call_site(std::string_view site, bool has_stack) {
  if (contains(site, "\n")) return std::nullopt;
  const std::string_view file = after(site, " at ");
  auto place = place_from(file.empty() ? site.substr(site.rfind(' ') + 1) : file);
  if (!place || is_script(place->path)) return place;
  const bool is_jvm_source =
      place->path.ends_with(".scala") || place->path.ends_with(".java") || place->path.ends_with(".kt");
  return is_jvm_source && !has_stack ? place : std::nullopt;
}

// "com.shop.Nightly$.main(Nightly.scala:42)", perhaps after "at " and a module's or class loader's name.
std::optional<CodePlace> place_in_frame(std::string_view line) {
  std::string_view frame = stripped(line);
  if (frame.starts_with("at ")) frame.remove_prefix(3);
  const std::size_t open = frame.rfind('(');
  if (!frame.ends_with(')') || open == std::string_view::npos) return std::nullopt;
  std::string_view method = frame.substr(0, open);
  method.remove_prefix(method.rfind('/') + 1);
  if (contains(method, " ") || is_library_frame(method)) return std::nullopt;
  auto place = place_from(frame.substr(open + 1, frame.size() - open - 2));
  // The Scala shell's wrapper classes say nothing.
  if (place && !contains(method, "$iw")) place->function = method;
  return place;
}

std::optional<CodePlace> place_in_stack(std::string_view stack) {
  for (Lines lines(stack); lines.next();) {
    if (auto place = place_in_frame(lines.line())) return place;
  }
  return std::nullopt;
}

// `  File "/app/job.py", line 8, in domain`
std::optional<CodePlace> place_in_python_frame(std::string_view line) {
  const std::string_view path = before(after(line, "File \""), "\"");
  const std::int64_t number = parse_integer(before(after(line, "\", line "), ",")).value_or(0);
  if (path.empty() || number <= 0 || is_python_library(path)) return std::nullopt;
  return CodePlace{.path = std::string(path), .line = number, .function = std::string(after(line, ", in "))};
}

// The innermost frame outside libraries. If the job is itself an installed package, the first that Spark called.
std::optional<CodePlace> place_in_traceback(std::string_view error) {
  std::optional<CodePlace> found;
  bool awaits_source = false;
  for (Lines lines(after(after(error, "Traceback (most recent call last)"), "\n")); lines.next();) {
    const std::string_view line = lines.line();
    if (!line.starts_with(' ')) break;
    if (!stripped(line).starts_with("File ")) {
      if (std::exchange(awaits_source, false) && found) found->source = first_line(stripped(line), max_trace_bytes);
      continue;
    }
    auto place = place_in_python_frame(line);
    awaits_source = place && (!found || !contains(place->path, "-packages/"));
    if (awaits_source) found = std::move(place);
  }
  return found;
}

bool is_sparks_call_site(std::string_view text) {
  const std::string_view file = after(text, " at ");
  return text.starts_with("$anonfun$") || (contains(file, ":") && is_sparks_file(file));
}

bool is_sql_start(std::string_view line) {
  const std::string word = lower_case(before(line, " (\t"));
  constexpr std::array verbs = {"select", "insert", "merge", "create", "update", "delete", "with", "cache", "optimize"};
  // Python has a `with` too.
  return std::ranges::find(verbs, word) != verbs.end() && !line.ends_with(':') && !contains(line, " = spark");
}

bool is_comment_line(std::string_view line) {
  return line.empty() || opens_with_any(line, {"--", "#", "//", "/*", "%"});
}

bool is_cell_code(std::string_view line) {
  return opens_with_any(line, {"import ", "def ", "try:", "val ", "var ", "class "}) ||
         (line.starts_with("from ") && contains(line, " import")) || (contains(line, " = ") && line.ends_with("..."));
}

bool runs_action(std::string_view line) {
  return has_any(line, {".write", ".save", ".insertInto(", ".collect(", ".count(", ".show(", ".toPandas(", "display(",
                        ".sql(", ".execute(", ".fit(", ".start("});
}

std::string sql_on_one_line(std::string_view text) {
  std::string sql;
  for (Lines lines(text); lines.next() && sql.size() <= max_trace_bytes;) {
    if (const std::string_view line = stripped(lines.line()); !is_comment_line(line))
      sql.append(sql.empty() ? "" : " ").append(line);
  }
  return first_line(sql, max_trace_bytes);
}

// A cell's last action is the likeliest to be its purpose.
std::string_view action_in_cell(std::string_view cell) {
  std::string_view action;
  for (Lines lines(cell); lines.next();) {
    if (const std::string_view line = stripped(lines.line()); !is_comment_line(line) && runs_action(line))
      action = line;
  }
  return action;
}

// Spark describes one as its stream's name, if it has one, and lines of ids.
}  // namespace

std::string CodePlace::file_and_line() const {
  std::size_t cut = path.find_last_of("/\\");
  // Every package has one of these, so only its folder tells which.
  if (cut != std::string::npos && cut > 0 && path.ends_with("__.py")) cut = path.find_last_of("/\\", cut - 1);
  return fmt::format("{}:{}", first_line(std::string_view(path).substr(cut + 1), max_trace_bytes), line);
}

std::optional<CodePlace> place_in_error(std::string_view error) {
  if (auto place = place_in_traceback(error)) return place;
  const std::string_view context = stripped(before(after(error, "\" was called from\n"), "\n"));
  if (auto place = context.ends_with(')') ? place_in_frame(context) : place_from(context)) return place;
  // The innermost cause has the frames nearest to the fault.
  const std::size_t cause = error.rfind("\nCaused by: ");
  if (cause != std::string_view::npos) {
    if (auto place = place_in_stack(error.substr(cause))) return place;
  }
  return place_in_stack(error.substr(0, cause));
}

std::optional<CodePlace> place_of(const Query& query) {
  if (auto place = place_in_call_site(query.description.view(), !query.details.empty())) return place;
  return place_in_stack(query.details.view());
}

std::optional<CodePlace> place_of(const StageAttempt& stage, const Query* query) {
  const bool has_stack = !stage.details.empty();
  if (auto place = place_in_call_site(stage.name.view(), has_stack)) return place;
  if (auto place = place_in_stack(stage.details.view())) return place;
  if (auto place = query != nullptr ? place_of(*query) : std::nullopt) return place;
  if (auto place = place_in_call_site(stage.description.view(), false)) return place;
  for (const Rdd& rdd : stage.rdds) {
    if (auto place = place_in_call_site(rdd.call_site.view(), has_stack)) return place;
  }
  return std::nullopt;
}

std::string_view telling_part_of(std::string_view description) {
  if (opens_with_any(description, {"Broadcast exchange", "broadcast exchange"})) return {};
  if (described_batch(description)) return {};
  Lines lines(description);
  std::string_view first;
  while (is_comment_line(first) && lines.next()) first = stripped(lines.line());
  if (is_comment_line(first) || is_sparks_call_site(first)) return {};
  const bool is_cell = is_cell_code(first) || (contains(description, "\n") && has_any(first, {"(", "="}));
  if (is_cell && !is_sql_start(first)) {
    // Brackets alone do not make code of a description that calls no action.
    if (const std::string_view action = action_in_cell(description); !action.empty() || is_cell_code(first))
      return action;
  }
  return description.substr(static_cast<std::size_t>(first.data() - description.data()));
}

std::string title_in(std::string_view description) {
  if (description.starts_with("Listing leaf files")) return "listing files";
  if (const auto batch = described_batch(description)) return "stream " + first_line(batch->name, max_trace_bytes);
  const std::string_view part = telling_part_of(description);
  return is_sql_start(before(part, "\n")) ? sql_on_one_line(part) : first_line(part, max_trace_bytes);
}

std::string plain_name_of(const StageAttempt& stage) {
  const std::string_view name = stage.name.view();
  if (!is_sparks_call_site(name)) return std::string(name);
  if (std::string title = title_in(stage.description.view()); !title.empty()) return title;
  for (const Rdd& rdd : stage.rdds) {
    if (place_in_call_site(rdd.call_site.view(), true)) return std::string(rdd.call_site.view());
  }
  // The method that Python called is all that the name has to say.
  if (!opens_with_any(name, {"$anonfun$", "run at ", "call at "})) return fmt::format("{}()", before(name, " "));
  for (const Rdd& rdd : std::views::reverse(stage.rdds)) {
    if (!rdd.scope.empty() && !rdd.scope.view().starts_with("WholeStageCodegen"))
      return std::string(stripped(rdd.scope.view()));
  }
  return "unnamed stage";
}

}  // namespace skewscope
