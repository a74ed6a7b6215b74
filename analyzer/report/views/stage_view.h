// One stage attempt: its percentiles and its charts. The size does not grow with the number of tasks.
#pragma once

#include "analyzer/report/views/viewed_run.h"

namespace skewscope {

struct ViewedStage {
  ViewedRun run;
  const StageAttempt& stage;
  const Finding* cause = run.cause_of(stage);
  std::vector<std::uint32_t> culprit_rows = find_culprit_rows();  // of the tasks that held it up, sorted

  bool is_culprit(std::uint32_t row) const { return std::ranges::binary_search(culprit_rows, row); }

  // The fields that a chart's tooltip tells of a task.
  void write_task(JsonWriter& json, std::uint32_t row) const;

  std::vector<std::uint32_t> find_culprit_rows() const;
};

void write_stage_view(JsonWriter& json, const ViewedStage& viewed);

// Each of these writes fields into the open object.
void write_data_charts(JsonWriter& json, const ViewedStage& viewed);
void write_executor_lanes(JsonWriter& json, const ViewedStage& viewed);
void write_attempt_grid(JsonWriter& json, const ViewedStage& viewed);

}  // namespace skewscope
