#include "analyzer/diagnosis/word/time_words.h"

#include <fmt/core.h>

#include "analyzer/model/units.h"

namespace skewscope {
namespace {

constexpr std::array<TimeWords, time_kind_names.size()> kind_words = {{
    {"Driver", "the driver", "No stage was running."},
    {"Waiting for executors", "waiting for executors", "A stage was submitted, and had no executor to run on."},
    {"Queued beside idle cores", "tasks queued beside idle cores", "Cores stood idle while tasks waited to start."},
    {"Too few tasks", "cores without a task", "Cores stood idle because the stages had no more tasks for them."},
    {"Stragglers' tails", "stragglers' tails",
     "Cores stood idle behind tasks that took longer than their stage's median."},
    {"Thrown-away work", "work that was thrown away", "Tasks ran that failed, were killed, or had been run before."},
    {"Work", "work", "Tasks ran, and their results were used."},
}};

constexpr std::array<TimeWords, driver_phase_names.size()> phase_words = {{
    {"Start-up", "start-up", "Before the first query or job."},
    {"Planning and listing", "planning and listing", "Inside a query or job, before or between its stages."},
    {"Commit", "commits", "Inside a query, after its last stage: committing files or collecting the result."},
    {"Between actions", "time between actions", "Outside any query or job: the program's own code, or idleness."},
}};

constexpr std::array<TimeWords, resource_names.size()> resource_words = {{
    {"JVM CPU", "the CPU", "The tasks' threads computed."},
    {"Python", "Python", "Tasks waited for Python workers."},
    {"Garbage collection", "garbage collection", "The JVM collected garbage while the tasks ran."},
    {"Shuffle", "shuffles", "Tasks wrote shuffle files, or waited to fetch them."},
    {"Spill", "spills", "Tasks wrote or merged spill files, where the engine times that."},
    {"Other waiting", "other waiting",
     "Tasks were off the CPU: waiting for storage, a service, a lock or a busy host."},
    {"Task overhead", "task overhead", "Tasks were being scheduled and unpacked, or their results sent."},
    {"Unknown", "what the log does not time", "The log does not say, as for spills, and for Python before Spark 4."},
}};

}  // namespace

const TimeWords& words_for(TimeKind kind) { return kind_words.at(static_cast<std::size_t>(kind)); }
const TimeWords& words_for(DriverPhase phase) { return phase_words.at(static_cast<std::size_t>(phase)); }
const TimeWords& words_for(Resource resource) { return resource_words.at(static_cast<std::size_t>(resource)); }

std::string where_time_went(const TimeAccount& account) {
  // A sentence holds three parts, and a smaller one than this is not where the time went.
  constexpr std::size_t max_parts = 3;
  constexpr double min_share = 0.05;
  const double total_ms = account.kinds.total();
  if (total_ms <= 0) return {};
  const auto kinds = account.kinds.largest_first();
  std::vector<std::string> parts;
  for (const TimeKind kind : std::span(kinds).first(max_parts)) {
    const double share = account.kinds[kind] / total_ms;
    if (share < min_share) break;
    parts.push_back(
        fmt::format("{} {} {}", human_share(share), parts.empty() ? "went to" : "to", words_for(kind).phrase));
  }
  return fmt::format("Of its {}, {}.", human_time(total_ms), human_list(parts));
}

}  // namespace skewscope
