// What keeps searches and totals from reading every run: a trigram index of their texts, and sums by period.
// A run is in both exactly while it has a fingerprint.
#pragma once

#include "analyzer/diagnosis/measure/time_account.h"
#include "storage/listing.h"

namespace skewscope {

// Once the run's row is complete, with its fingerprint.
void index_run(Connection& db, std::int64_t run_id);
// Before the run's row changes or goes. Clears its fingerprint.
void unindex_run(Connection& db, std::int64_t run_id);
// The index keeps the trigrams of a run that has left it, until this.
void rebuild_search_index(Connection& db);

// The runs with this text in their name, id, user or verdict. Nothing for a text too short for the index.
std::optional<std::vector<std::int64_t>> runs_containing(Connection& db, const std::string& text);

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
  TimeByKind time;
};

// Days in their order; pipelines and users by the cores that they lost to skew.
Page<FleetTotals> list_fleet_totals(Connection& db, const Scope& scope, Grouping grouping, Paging paging);

}  // namespace skewscope
