#include "analyzer/diagnosis/measure/error_text.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "analyzer/diagnosis/measure/lines.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Spark's longest suggestions, on changed behaviour between versions, have about 1,000.
constexpr std::size_t max_message_bytes = 4000;
constexpr std::size_t max_root_bytes = 300;

bool opens_traceback(std::string_view line) { return contains(line, "Traceback (most recent call last)"); }

// "Job aborted due to stage failure: ... most recent failure: Lost task 0.3 in stage 5.0 (TID 19) (host): ERROR"
std::string_view without_task_preamble(std::string_view line) {
  const std::string_view error = after(after(line, "Lost task "), "): ");
  return error.empty() ? line : error;
}

// The messages of a chain of exceptions, outermost first, each on one line and without its stack.
class MessageChain {
 public:
  explicit MessageChain(std::string_view error) {
    for (Lines lines(error); lines.next() && !lines.line().starts_with("Driver stacktrace:");) read(lines.line());
  }

  const std::vector<std::string>& messages() const { return messages_; }

 private:
  enum class State : std::uint8_t { expecting, message, stack, traceback, done };

  void read(std::string_view line) {
    constexpr std::string_view cause = "Caused by: ";
    if (state_ == State::done || stripped(line).empty()) return;
    if (opens_traceback(line)) {
      state_ = State::traceback;
    } else if (state_ == State::traceback) {
      if (line.front() == ' ' || line.front() == '\t') return;
      open(line);
      // Py4J's error only carries a Java one, which follows.
      state_ = contains(line, "Py4JJavaError") ? State::expecting : State::done;
    } else if (line.starts_with(cause)) {
      open(line.substr(cause.size()));
    } else if (state_ == State::expecting || contains(line, "Lost task ")) {
      open(line.starts_with(": ") ? line.substr(2) : line);
    } else if (line.front() == '\t' || line.starts_with("==")) {
      state_ = State::stack;
    } else if (state_ == State::message && messages_.back().size() < max_message_bytes) {
      messages_.back().append(" ").append(first_line(stripped(line), max_message_bytes));
    }
  }

  void open(std::string_view line) {
    messages_.push_back(first_line(stripped(without_task_preamble(line)), max_message_bytes));
    state_ = State::message;
  }

  State state_ = State::expecting;
  std::vector<std::string> messages_;
};

Shortage shortage_in_message(std::string_view text) {
  if (has_any(text, {"No space left on device", "Disk quota exceeded", "Could not find any valid local dir"}))
    return Shortage::disk;
  if (!has_any(text, {"emory", "MEMORY", "OOM", "Cannot grow BufferHolder", "bad_alloc"})) return Shortage::none;
  if (has_any(text, {"CUDA out of memory", "CUDA error: out of memory", "cuda.OutOfMemoryError",
                     "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY", "GpuRetryOOM", "GpuSplitAndRetryOOM",
                     "GPU OutOfMemory", "RMM failure", "bad_alloc: out_of_memory", "OOM when allocating tensor"}))
    return Shortage::gpu;
  if (has_any(text, {"Cannot grow BufferHolder", "Requested array size exceeds", "Required array length"}))
    return Shortage::value_size;
  if (has_any(text, {"OutOfDirectMemoryError", "irect buffer memory", "bytes of direct memory"}))
    return Shortage::direct_buffers;
  if (has_any(text, {"SparkOutOfMemoryError", "UNABLE_TO_ACQUIRE_MEMORY", "Photon ran out of memory",
                     "Not enough spark off-heap execution memory"}))
    return Shortage::execution;
  // With its package, since the JVM's flags quote the bare name. No heap is large enough for the last two.
  if (contains(text, "java.lang.OutOfMemoryError"))
    return has_any(text, {"native thread", ": Metaspace"}) ? Shortage::none : Shortage::heap;
  const std::string_view type = before(text, ": ");
  const bool is_pythons =
      type == "MemoryError" || type.ends_with("ArrayMemoryError") || type.ends_with("ArrowMemoryError");
  return is_pythons ? Shortage::python : Shortage::none;
}

std::optional<std::int64_t> exit_code_in(std::string_view reason) {
  for (const std::string_view lead : {"Exit status: ", "with exit code ", "with code ", "xit code: ", "xit code is "}) {
    const std::string_view rest = after(reason, lead);
    if (const auto code = parse_integer(rest.substr(0, rest.find_first_not_of("-0123456789")))) return code;
  }
  return std::nullopt;
}

ExecutorExit exit_by_code(std::optional<std::int64_t> code) {
  switch (code.value_or(0)) {
    case 52:  // Spark's own on a heap error
      return {ExitKind::memory, Shortage::heap, code};
    case -103:  // YARN's for virtual and physical memory
    case -104:
      return {ExitKind::memory, Shortage::container, code};
    case -100:  // YARN's for a lost node and for preemption
    case -102:
      return {ExitKind::reclaimed, Shortage::none, code};
    case 56:  // Spark's own when heartbeats fail
      return {ExitKind::silent, Shortage::none, code};
    case 132:  // SIGILL, SIGABRT, SIGBUS and SIGSEGV
    case 134:
    case 135:
    case 139:
      return {ExitKind::crashed, Shortage::none, code};
    case 137:  // SIGKILL and SIGTERM
    case 143:
      return {ExitKind::killed, Shortage::none, code};
    default:
      return {ExitKind::unknown, Shortage::none, code};
  }
}

// Where the first sentence starts that tells what to do.
std::size_t suggestion_start(std::string_view message) {
  for (std::size_t at = message.find(". "); at != std::string_view::npos; at = message.find(". ", at + 1)) {
    if (opens_with_any(message.substr(at + 2),
                       {"Use ",       "Try ",    "Set ",         "Consider ", "Please ",         "Correct ",
                        "Check ",     "Verify ", "Ensure ",      "Make sure", "You can ",        "You may ",
                        "You might ", "To ",     "If necessary", "If you ",   "As a workaround", "Did you mean",
                        "Increase ",  "Either "}))
      return at + 2;
  }
  return std::string_view::npos;
}

// Spark quotes the statement under "== SQL (line 1, position 8) ==" and underlines the part at fault.
std::string underlined_sql(std::string_view error) {
  std::string sql;
  std::string_view above;
  for (Lines lines(after(after(error, "\n== SQL"), "\n")); lines.next() && !lines.line().starts_with('\t');) {
    const std::string_view line = lines.line();
    const std::size_t from = line.find('^');
    if (from < above.size() && line.find_first_not_of(" -^") == std::string_view::npos)
      sql.append(sql.empty() ? "" : " ").append(stripped(above.substr(from, line.rfind('^') + 1 - from)));
    above = line;
  }
  return first_line(valid_utf8(sql), max_root_bytes);
}

}  // namespace

Shortage shortage_in(std::string_view error) {
  const MessageChain chain(error);
  for (const std::string& message : std::views::reverse(chain.messages())) {
    if (const Shortage shortage = shortage_in_message(message); shortage != Shortage::none) return shortage;
  }
  return Shortage::none;
}

ExecutorExit exit_in(std::string_view loss_reason) {
  // YARN appends the end of the executor's own log, in which any word may stand.
  const std::string head =
      lower_case(loss_reason.substr(0, std::min(loss_reason.find("Last 4096"), max_message_bytes)));
  const std::optional<std::int64_t> code = exit_code_in(loss_reason.substr(0, max_message_bytes));
  const bool names_disk = has_any(head, {"ephemeral", "emptydir", "diskpressure", "local-dirs", "no space left"});
  if (has_any(head, {"reason: evicted", "low on resource"})) {
    const Shortage otherwise = contains(head, "resource: memory") ? Shortage::container : Shortage::none;
    return {ExitKind::evicted, names_disk ? Shortage::disk : otherwise, code};
  }
  if (has_any(head, {"memory limit", "oomkilled", "physical memory", "virtual memory"}))
    return {ExitKind::memory, Shortage::container, code};
  if (has_any(head, {"killed by driver", "explicit termination request", "driver commanded", "driver requested",
                     "cluster termination", "scale down", "idle timeout", "been idle"}))
    return {ExitKind::released, Shortage::none, code};
  if (has_any(head, {"preempt", "pre-empt", "decommission", "deleted by a user", "spot instance", "*lost* node",
                     "node shutdown", "was not found in the cluster"}))
    return {ExitKind::reclaimed, names_disk ? Shortage::disk : Shortage::none, code};
  const Shortage logged = shortage_in_message(loss_reason);
  if (is_memory(logged)) return {ExitKind::memory, logged, code};
  if (contains(head, "heartbeat")) return {ExitKind::silent, Shortage::none, code};
  ExecutorExit exit = exit_by_code(code);
  if ((names_disk || logged == Shortage::disk) && exit.kind != ExitKind::memory) exit.shortage = Shortage::disk;
  return exit;
}

std::string exit_summary(std::string_view loss_reason) {
  const std::string_view reason = stripped(loss_reason);
  std::string summary(stripped(before(reason.substr(0, reason.find(" Diagnostics: [")), "\n")));
  for (const std::string_view lead : {"brief reason: ", "following message: ", "termination reason: "}) {
    const std::string_view detail = stripped(before(after(reason, lead), "\n"));
    if (detail.empty() || detail == "N/A" || detail == "null" || detail == "Error" || contains(summary, detail))
      continue;
    summary.append(summary.ends_with('.') ? " " : ": ").append(detail);
  }
  constexpr std::size_t max_summary_bytes = 500;
  return first_line(summary, max_summary_bytes);
}

bool is_python_crash(std::string_view error) {
  return contains(error.substr(0, max_message_bytes), "Python worker exited unexpectedly");
}

FailureSigns signs_in(const TaskFailure& failure) {
  if (failure.reason == "ExecutorLostFailure") {
    const ExecutorExit exit = exit_in(failure.message);
    // The kernel's OOM killer sends SIGKILL. On YARN the JVM sends itself SIGTERM after a heap error.
    const bool may_be_memory =
        exit.kind == ExitKind::memory || (exit.kind == ExitKind::killed && exit.shortage == Shortage::none);
    return {may_be_memory ? MemoryDeath::executor : MemoryDeath::none, exit.shortage};
  }
  if (failure.reason != "ExceptionFailure" && failure.reason != "FetchFailed") return {};
  Shortage shortage = shortage_in(failure.message);
  if (shortage == Shortage::none)
    shortage = shortage_in_message(failure.class_name + ": " + first_line(failure.message, max_root_bytes));
  if (is_memory(shortage)) return {MemoryDeath::task, shortage};
  // The kernel kills a Python worker that outgrows the container, and Spark sees only that it vanished.
  return {is_python_crash(failure.message) ? MemoryDeath::executor : MemoryDeath::none, shortage};
}

Cancellation cancellation_in(std::string_view error) {
  if (error.empty()) return Cancellation::none;
  const std::string line = first_line(error, max_root_bytes);
  if (contains(line, "stage failure")) return Cancellation::none;
  const std::string root = root_error(error);
  for (const std::string& text : {line, root}) {
    if (has_any(text, {"SparkContext was shut down", "SparkContext has been shutdown", "stopped SparkContext"}))
      return Cancellation::by_shutdown;
    // Spark's own words, since a user's value or column may be called "cancelled" too.
    const bool is_sparks = has_any(text, {"Job ", "Stage ", "job "}) && contains(text, " cancelled");
    if (is_sparks && has_any(text, {"Web UI", "cancellation of all jobs", "because Stage"}))
      return Cancellation::by_user;
    if (is_sparks || has_any(text, {"SPARK_JOB_CANCELLED", "OPERATION_CANCELED"})) return Cancellation::by_program;
  }
  const bool was_interrupted = opens_with_any(root, {"java.lang.InterruptedException", "java.io.InterruptedIOException",
                                                     "java.nio.channels.ClosedByInterrupt"});
  return was_interrupted ? Cancellation::by_program : Cancellation::none;
}

std::string root_error(std::string_view error) {
  const MessageChain chain(error);
  return chain.messages().empty() ? std::string() : first_line(chain.messages().back(), max_root_bytes);
}

std::string root_error(const TaskFailure& failure) { return first_line(parts_of_error(failure).root, max_root_bytes); }

ErrorParts parts_of_error(std::string_view error) {
  const MessageChain chain(error);
  ErrorParts parts{.sql = underlined_sql(error)};
  for (const std::string& whole : chain.messages()) {
    const std::string_view message = stripped(std::string_view(whole).substr(0, whole.rfind("SQLSTATE: ")));
    // An error class, as in "[CAST_INVALID_INPUT]", marks the newer of Spark's own messages.
    const bool is_sparks = message.starts_with("org.apache.spark.") || message.starts_with('[') ||
                           has_any(message, {"spark.", "REFRESH TABLE"});
    const std::size_t split = is_sparks ? suggestion_start(message) : std::string_view::npos;
    if (split != std::string_view::npos) parts.suggestion = message.substr(split);
    if (!parts.root.empty() && !has_any(parts.root, {"Job aborted", "Task failed while writing", "Py4J"}))
      parts.wrapper = parts.root;
    parts.root = stripped(message.substr(0, split));
  }
  if (contains(parts.wrapper, parts.root)) parts.wrapper.clear();
  return parts;
}

ErrorParts parts_of_error(const TaskFailure& failure) {
  if (failure.reason == "ExecutorLostFailure" && !failure.message.empty())
    return {.root = exit_summary(failure.message)};
  ErrorParts parts = parts_of_error(failure.message);
  if (parts.root.empty()) parts.root = failure.class_name.empty() ? failure.reason : failure.class_name;
  // Without a stack trace there is only the description, which lacks the class.
  else if (!failure.class_name.empty() && !contains(failure.message, failure.class_name) &&
           !contains(failure.message, "\n"))
    parts.root = failure.class_name + ": " + parts.root;
  return parts;
}

}  // namespace skewscope
