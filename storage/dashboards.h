// Findings, uneven stages and totals across all runs.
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

enum class Grouping : std::uint8_t { none, day, pipeline, user };
constexpr std::array<std::string_view, 4> grouping_names = {"none", "day", "pipeline", "user"};

struct FleetTotals {
  std::string name;  // of the pipeline or user
  std::int64_t day_ms = 0;
  std::int64_t runs = 0;
  std::int64_t failed_runs = 0;
  std::int64_t skewed_runs = 0;
  double duration_ms = 0;
  double recoverable_ms = 0;
  double skew_ms = 0;
  double core_ms = 0;
  double skew_core_ms = 0;
};

// Days in their order; pipelines and users by the cores that they lost to skew.
Page<FleetTotals> list_fleet_totals(Connection& db, const Scope& scope, Grouping grouping, Paging paging);

// One change to one pipeline, and what it would have saved in all the runs that called for it.
struct Remedy {
  InRun<FindingRow> latest;
  std::int64_t findings = 0;
  double saving_ms = 0;
};

Page<Remedy> list_remedies(Connection& db, const Scope& scope, Paging paging);

}  // namespace skewscope
