// A run as the rules see it: its stages with their attempts together, linked to plans and to one another.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/diagnosis/finding.h"
#include "analyzer/diagnosis/plan/plan_index.h"
#include "analyzer/diagnosis/spark_settings.h"
#include "analyzer/model/units.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {

enum class MemoryDeath : std::uint8_t {
  none,
  executor,  // the executor died of memory, taking all its tasks with it
  task,      // the task itself threw
};

// What an error's text says about memory. It is read once, however many tasks failed with it.
struct FailureSigns {
  MemoryDeath death = MemoryDeath::none;
  bool names_memory = false;  // in words, and not only by an exit code that has other causes too
};

// A stage that ran tasks.
struct RunStage {
  std::span<const StageAttempt> attempts;
  const StageAttempt* main = nullptr;  // the attempt that ran the most tasks
  const Query* query = nullptr;
  const PlanIndex* plan = nullptr;  // null for RDD jobs, and where the log lacks the plan
  NodeId fragment = no_node;
  std::vector<const RunStage*> producers;  // whose shuffles it reads
  std::string label;

  double start_ms = 0;
  double end_ms = 0;
  double wall_ms = 0;  // summed over its attempts
  double task_ms = 0;
  double longest_ms = 0;
  double tasks_run = 0;
  double slots = 1;  // the most that the cluster had while it ran

  // Set once the held-up stages are explained, so that no rule reports their symptoms again.
  std::optional<Cause> cause;
  bool died_of_skew = false;

  std::int32_t id() const { return main->key.stage_id; }
  double partitions() const;
  // How many of its tasks ran at once, on average.
  double parallelism() const { return std::max(1.0, share_of(task_ms, wall_ms)); }
  double total(Metric metric) const;
  // Of the main attempt's successful tasks.
  double median(Metric metric) const;
  // The nodes that it ran, from the top down.
  std::span<const NodeId> nodes() const;
};

// When a stage attempt ran. One that has not ended lasts as long as its tasks.
std::pair<double, double> span_of(const StageAttempt& attempt);

class Run {
 public:
  explicit Run(const Application& app);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() = default;

  const Application& app() const { return *app_; }
  std::span<const RunStage> stages() const { return stages_; }  // by id
  std::span<const PlanIndex* const> final_plans() const { return final_plans_; }
  const RunStage* find_stage(std::int32_t stage_id) const;
  // The stage that wrote an exchange which `reader` reads.
  static const RunStage* writer_of(const RunStage& reader, NodeId exchange);

  // By position in Application::failures.
  FailureSigns signs_of(std::int64_t failure) const { return signs_[static_cast<std::size_t>(failure)]; }

  SparkSettings settings(const Query* query = nullptr) const { return SparkSettings(*app_, query); }
  bool reports(Metric metric) const { return (app_->not_reported & sources_of(metric)) == 0; }

  double duration_ms() const { return std::max(0.0, real(app_->end_ms) - real(app_->start_ms)); }
  // How long at least one stage was running. Time lost is judged against it, so an idle notebook hides nothing.
  double busy_ms() const { return busy_ms_; }
  double peak_slots() const;
  // The slots that the cluster had, summed over a span of time.
  double slot_ms(double from_ms, double to_ms) const;

  void set_cause(const RunStage& stage, Cause cause, bool died_of_skew);

 private:
  struct CapacityStep {
    double from_ms;
    double slots;
    double slot_ms_before;
  };

  void add_stage(std::span<const StageAttempt> attempts);
  void measure_capacity();
  void measure_busy_time();
  void link_producers();
  void link_plans();
  double slots_during(const RunStage& stage) const;

  const Application* app_;
  std::vector<RunStage> stages_;
  std::vector<std::unique_ptr<const PlanIndex>> plans_;
  std::vector<const PlanIndex*> final_plans_;
  std::vector<CapacityStep> capacity_;
  std::vector<FailureSigns> signs_;
  double busy_ms_ = 0;
};

}  // namespace skewscope
