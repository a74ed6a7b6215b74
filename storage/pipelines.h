// Runs grouped by pipeline, their outlines, and the censuses of their keys.
#pragma once

#include "analyzer/history/census.h"
#include "analyzer/history/job_traits.h"
#include "analyzer/history/pipeline_name.h"
#include "storage/runs.h"

namespace skewscope {

struct PipelineRow {
  std::string name;
  std::int64_t runs = 0;
  RunRow latest;
  std::int64_t open_incidents = 0;
};

// Puts the run with the runs of the same job among those that have its name.
void assign_pipeline(Connection& db, std::int64_t run_id, const JobName& name, const JobTraits& traits);
// Whether the run's pipeline was assigned under that automatic name.
bool is_assigned_under(Connection& db, std::int64_t run_id, const JobName& name);

void save_outline(Connection& db, std::int64_t run_id, std::string_view encoded, const JobTraits& traits);

// Those whose name contains the text, the latest run first.
Page<PipelineRow> list_pipelines(Connection& db, std::string_view text, Paging paging);

// The pipeline's last runs, up to and with the one given, in the order they started.
std::vector<Outline> outlines_until(Connection& db, const RunRow& last, std::size_t count);

std::optional<RunRow> latest_run_of(Connection& db, std::string_view pipeline);

// A run that ended after it was stored has a wrong clock, and so no place among the others.
bool is_dated_in_future(const RunRow& run);

// The last few runs of its pipeline that are over and ended after it, without those dated in the future.
std::vector<std::int64_t> later_runs(Connection& db, const RunRow& run);

std::optional<Outline> find_outline(Connection& db, std::int64_t run_id);

// The median of the pipeline's last ten successful runs before this one; nothing with fewer than three.
std::optional<std::int64_t> recent_duration_ms(Connection& db, const RunRow& run);

void save_census(Connection& db, std::string_view pipeline, const Census& census);
void delete_census(Connection& db, std::string_view pipeline, std::string_view subject);
std::vector<Census> list_censuses(Connection& db, std::string_view pipeline);

}  // namespace skewscope
