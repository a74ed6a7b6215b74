// Findings, uneven stages and the best fixes, across all runs.
#pragma once

#include "storage/runs.h"

namespace skewscope {

// After the run has its pipeline.
void save_dashboard_rows(Connection& db, std::int64_t run_id, const DashboardRows& rows);

template <class Row>
struct InRun {
  RunRow run;
  Row row;
};

constexpr auto finding_sort_fields = std::to_array<SortField>(
    {{"startTimeEpoch", "start_ms"}, {"lostMs", "lost_ms"}, {"savingMs", "saving_ms"}, {"severity", "severity"}});

Page<InRun<FindingRow>> list_findings(Connection& db, const Scope& scope, const std::optional<std::string>& rule,
                                      std::optional<Cause> cause, Sorting sorting, Paging paging);

constexpr auto stage_sort_fields = std::to_array<SortField>({{"timeSkew", "time_skew"},
                                                             {"rowSkew", "row_skew"},
                                                             {"largestShare", "largest_share"},
                                                             {"largestTaskMs", "largest_task_ms"},
                                                             {"diskBytesSpilled", "spill_bytes"},
                                                             {"startTimeEpoch", "start_ms"}});

Page<InRun<StageRow>> list_uneven_stages(Connection& db, const Scope& scope, std::optional<Cause> cause,
                                         Sorting sorting, Paging paging);

// One change to one pipeline, and what it would have saved in all the runs that called for it.
struct Remedy {
  InRun<FindingRow> latest;
  std::int64_t findings = 0;
  double saving_ms = 0;
};

Page<Remedy> list_remedies(Connection& db, const Scope& scope, Paging paging);

}  // namespace skewscope
