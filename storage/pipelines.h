// Runs grouped by pipeline, their outlines, and the censuses of their keys.
#pragma once

#include "analyzer/history/census.h"
#include "storage/runs.h"

namespace skewscope {

struct PipelineRow {
  std::string name;
  std::int64_t runs = 0;
  RunRow latest;
  std::int64_t open_incidents = 0;
};

void save_outline(Connection& db, std::int64_t run_id, std::string_view pipeline, std::string_view encoded);

// Those whose name contains the text, the latest run first.
Page<PipelineRow> list_pipelines(Connection& db, std::string_view text, Paging paging);

// The pipeline's last runs, up to and with the one given, in the order they started.
std::vector<Outline> outlines_until(Connection& db, const RunRow& last, std::size_t count);

std::optional<RunRow> latest_run_of(Connection& db, std::string_view pipeline);

// Whether some run of its pipeline that is over ended after it.
bool has_later_run(Connection& db, const RunRow& run);

// The median of the pipeline's last ten successful runs before this one; nothing with fewer than three.
std::optional<std::int64_t> recent_duration_ms(Connection& db, const RunRow& run);

void save_census(Connection& db, std::string_view pipeline, const Census& census);
void delete_census(Connection& db, std::string_view pipeline, std::string_view subject);
std::vector<Census> list_censuses(Connection& db, std::string_view pipeline);

}  // namespace skewscope
