#include "analyzer/diagnosis/measure/python_calls.h"

#include "analyzer/diagnosis/measure/actions.h"
#include "analyzer/diagnosis/measure/task_work.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

bool calls_python(const PlanIndex& plan, NodeId node) {
  using enum NodeKind;
  constexpr std::array kinds = {row_function, grouped_function, window, stateful};
  if (std::ranges::find(kinds, plan.kind(node)) == kinds.end()) return false;
  return std::ranges::any_of(std::array{"Python", "InPandas", "InArrow", "InPySpark"},
                             [&](std::string_view word) { return contains(plan[node].name, word); });
}

PythonCall::Style python_style_of(const PlanIndex& plan, NodeId node) {
  if (plan.kind(node) != NodeKind::row_function) return PythonCall::Style::groups;
  // 101 is the type of a plain UDF whose rows only travel in Arrow's batches.
  const bool takes_rows = contains(plan[node].name, "BatchEval") || contains(plan[node].name, "UDTF") ||
                          plan[node].text.ends_with("], 101");
  return takes_rows ? PythonCall::Style::rows : PythonCall::Style::batches;
}

// Zero where the node did not run in this stage, as under a cache that was already filled.
double rows_into(const RunStage& stage, NodeId node) {
  const PlanIndex& plan = *stage.plan;
  for (node = plan.input(node); node != no_node; node = plan.input(node)) {
    if (plan.kind(node) == NodeKind::exchange) return stage.total(Metric::shuffle_read_records);
    if (!calls_python(plan, node) && !plan.accumulators(node, SqlMetric::output_rows).empty())
      return own_total(stage, node, SqlMetric::output_rows);
  }
  return 0;
}

// Off the CPU, and under no operator's own timer. The timers of shuffles are already taken off.
double untimed_ms(const TimeByResource& split, std::span<const OperatorTime> timings) {
  double ms = split[Resource::unknown];
  for (const OperatorTime& timing : timings) ms -= timing.resource ? 0 : timing.task_ms;
  return std::max(0.0, ms);
}

std::optional<PythonCall> python_rdd_in(const Run& run, const RunStage& stage) {
  if (std::ranges::none_of(stage.main->rdds, [](const Rdd& rdd) { return rdd.name.view() == "PythonRDD"; }))
    return std::nullopt;
  return PythonCall{.style = PythonCall::Style::rdd,
                    .rows = stage.total(Metric::input_records) + stage.total(Metric::shuffle_read_records),
                    .task_ms = untimed_ms(task_time_by_resource(run, stage), {})};
}

bool has_jvm_work_below(const RunStage& stage, NodeId python) {
  using enum NodeKind;
  constexpr std::array costly = {shuffle_join, nested_loop_join, aggregate, window, row_function, grouped_function};
  const PlanIndex& plan = *stage.plan;
  return std::ranges::any_of(stage.nodes(), [&](NodeId node) {
    return plan.is_under(node, python) && std::ranges::count(costly, plan.kind(node)) > 0 && !calls_python(plan, node);
  });
}

}  // namespace

std::vector<std::string> python_names_in(std::string_view text) {
  // A finding names no more.
  constexpr std::size_t max_names = 8;
  std::vector<std::string> names;
  std::vector<std::size_t> opened;
  for (std::size_t at = 0; at + 1 < text.size() && names.size() < max_names; ++at) {
    if (text[at] == '(') opened.push_back(at);
    if (text[at] != ')' || opened.empty()) continue;
    const std::string_view head = text.substr(0, opened.back());
    opened.pop_back();
    if (text[at + 1] != '#') continue;
    const std::string_view name = head.substr(head.find_last_of(" ,[(") + 1);
    if (!name.empty() && std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  }
  return names;
}

std::optional<PythonCall> python_call_in(const Run& run, const RunStage& stage) {
  if (stage.plan == nullptr) return python_rdd_in(run, stage);
  const PlanIndex& plan = *stage.plan;
  // The timers of a chain of functions overlap, so its first few tell as much as all.
  constexpr std::size_t max_calls = 8;
  std::vector<PythonCall> calls;
  for (const NodeId node : stage.nodes()) {
    if (calls.size() == max_calls || !calls_python(plan, node)) continue;
    calls.push_back({python_style_of(plan, node), node, python_names_in(plan[node].text), rows_into(stage, node)});
  }
  std::erase_if(calls, [](const PythonCall& call) { return call.rows <= 0; });
  if (calls.empty()) return std::nullopt;
  const std::vector<OperatorTime> timings = timed_operators(stage);
  for (const OperatorTime& timing : timings) {
    const auto call = std::ranges::find(calls, timing.node, &PythonCall::node);
    if (timing.resource == Resource::python && call != calls.end()) call->task_ms += timing.task_ms;
  }
  // Without timers, the likeliest is a function of single rows, and then the one with the most.
  std::ranges::stable_sort(calls, std::greater(), [](const PythonCall& call) {
    return std::tuple(call.task_ms, call.style == PythonCall::Style::rows, call.rows);
  });
  PythonCall slowest = calls.front();
  for (const PythonCall& other : std::span(calls).subspan(1)) {
    for (const std::string& name : other.names) {
      if (std::ranges::count(slowest.names, name) == 0) slowest.names.push_back(name);
    }
  }
  // Spark's timer also runs while the worker waits for the JVM, so the account's bounded figure is taken.
  const TimeByResource split = task_time_by_resource(run, stage);
  slowest.is_timed = slowest.task_ms > 0;
  slowest.task_ms = slowest.is_timed ? split[Resource::python] : untimed_ms(split, timings);
  slowest.follows_jvm_work = has_jvm_work_below(stage, slowest.node);
  return slowest;
}

}  // namespace skewscope
