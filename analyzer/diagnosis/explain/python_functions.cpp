#include "analyzer/diagnosis/explain/python_functions.h"

#include "analyzer/diagnosis/measure/actions.h"

namespace skewscope {
namespace {

// Starting a worker and importing its libraries, which no rewrite of the function would save while others remain.
double worker_start_ms(const RunStage& stage, const PythonCall& call) {
  constexpr double plain_ms = 1000;
  constexpr double with_pandas_ms = 2000;
  const bool imports_pandas = call.style == PythonCall::Style::batches || call.style == PythonCall::Style::groups;
  return std::min(stage.tasks_run, stage.slots) * (imports_pandas ? with_pandas_ms : plain_ms);
}

// Before Spark 4 the rows for Python are computed on a thread whose CPU time is not logged, so that work looks like
// Python's. So does an RDD's wait for storage.
bool may_be_other_work(const Run& run, const RunStage& stage, const PythonCall& call) {
  // The JVM's own operators seldom take this long for a row.
  constexpr double jvm_row_ms = 0.02;
  if (call.is_timed) return false;
  if (call.style == PythonCall::Style::rdd || !run.reports(Metric::cpu_ns)) return true;
  const double rows_read = stage.total(Metric::input_records) + stage.total(Metric::shuffle_read_records);
  // A function behind a selective filter is not what took the time to read the rest.
  const bool sees_most_rows = 2 * call.rows >= rows_read;
  return (call.follows_jvm_work || !sees_most_rows) && call.task_ms < jvm_row_ms * std::max(rows_read, call.rows);
}

}  // namespace

std::vector<Found<PythonCall>> explain_python_functions(const Inquiry& inquiry) {
  // No shorter stage outlasts the start of one worker.
  constexpr double min_task_ms = 1000;
  const Run& run = inquiry.run;
  const double min_rows = inquiry.options["min_rows"];
  const double min_share = inquiry.options["min_stage_share"];
  std::vector<StageLoss> losses;
  for (const RunStage& stage : run.stages()) {
    const auto call = stage.task_ms < min_task_ms ? std::nullopt : python_call_in(run, stage);
    if (!call || call->rows < min_rows) continue;
    const double share = (call->task_ms - worker_start_ms(stage, *call)) / stage.task_ms;
    if (share < min_share) continue;
    // The slots that a held-up stage left idle belong to its cause.
    const StageTime& time = run.time_of(stage);
    const double ms = inquiry.causes.of(stage) ? time.kinds[TimeKind::work] : scalable_ms(time);
    losses.push_back({.stage = &stage,
                      .lost_ms = share * ms,
                      .node = call->node,
                      .likeness = call->names.empty() ? "" : call->names.front()});
  }
  auto found = sum_losses(run, inquiry.options, std::move(losses), TimeKind::work,
                          [&](const RunStage& stage) { return python_call_in(run, stage).value_or(PythonCall()); });
  for (Found<PythonCall>& each : found) {
    if (each.facts.is_timed) each.confidence = Confidence::high;
    // A function that already takes batches may well be the job's real work.
    if (each.facts.style != PythonCall::Style::rows) each.severity = std::min(each.severity, Severity::warning);
    if (!may_be_other_work(run, each.worst(), each.facts)) continue;
    each.severity = Severity::info;
    each.confidence = Confidence::low;
  }
  return found;
}

}  // namespace skewscope
