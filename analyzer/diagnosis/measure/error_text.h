// What the error texts of Spark, Python, YARN and Kubernetes say.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/model/application.h"

namespace skewscope {

// What ran out. Each has a setting of its own, and raising another does not help.
enum class Shortage : std::uint8_t {
  none,
  heap,
  execution,  // Spark's pool for sorts, joins and aggregates, on the heap or off it
  container,
  direct_buffers,
  python,
  gpu,
  value_size,  // one array or row passed the JVM's 2 GiB
  disk,
};

constexpr bool is_memory(Shortage shortage) { return shortage != Shortage::none && shortage != Shortage::disk; }

Shortage shortage_in(std::string_view error);

enum class ExitKind : std::uint8_t {
  released,   // the driver let it go
  reclaimed,  // preempted, deleted or decommissioned, or its node was
  evicted,    // by Kubernetes, for a node that was short of something
  memory,
  killed,   // by a signal, with no reason given
  crashed,  // in native code
  silent,   // its heartbeats stopped
  unknown,
};

struct ExecutorExit {
  ExitKind kind = ExitKind::unknown;
  Shortage shortage = Shortage::none;
  std::optional<std::int64_t> code;
};

ExecutorExit exit_in(std::string_view loss_reason);
// One line. Kubernetes puts the telling part, such as an eviction's reason, on later ones.
std::string exit_summary(std::string_view loss_reason);

enum class MemoryDeath : std::uint8_t {
  none,
  executor,  // the executor died in a way that memory would explain, taking all its tasks with it
  task,      // the task itself threw
};

// It is read once, however many tasks failed with it.
struct FailureSigns {
  MemoryDeath death = MemoryDeath::none;
  Shortage shortage = Shortage::none;  // only where the text names it
};

FailureSigns signs_in(const TaskFailure& failure);
bool is_python_crash(std::string_view error);

enum class Cancellation : std::uint8_t {
  none,
  by_program,  // by AQE, a stream's stop(), or the job's own code
  by_user,     // in the web UI, or with Ctrl-C
  by_shutdown,
};

Cancellation cancellation_in(std::string_view error);

// The line of an error that says most: the innermost cause, or a Python traceback's last.
std::string root_error(std::string_view error);
std::string root_error(const TaskFailure& failure);

// An error taken apart. Each part is one line, and all but the first may be empty.
struct ErrorParts {
  std::string root;        // without the suggestion
  std::string wrapper;     // what Spark said around it, which often names the file or function
  std::string suggestion;  // Spark's own
  std::string sql;         // the piece of SQL text that it points at
};

ErrorParts parts_of_error(std::string_view error);
ErrorParts parts_of_error(const TaskFailure& failure);

}  // namespace skewscope
