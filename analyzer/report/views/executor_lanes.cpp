// When each executor ran a stage's tasks, and how quickly.
#include <tuple>

#include "analyzer/report/views/load_profile.h"
#include "analyzer/report/views/stage_view.h"
#include "analyzer/stats/percentiles.h"

namespace skewscope {
namespace {

constexpr std::size_t max_lanes = 16;
constexpr std::size_t max_lane_tracks = 16;
// Past this many, tasks are too small to see. The lanes then show their load, and the few that stand out.
constexpr std::size_t max_lane_bars = 1000;
constexpr std::size_t outstanding_tasks_per_lane = 6;
constexpr std::size_t lane_load_steps = 120;

struct ExecutorLane {
  std::vector<std::uint32_t> rows;
  std::int64_t failed = 0;
  std::int64_t longest_ms = 0;
  bool has_culprit = false;
};

// The executors with a culprit, a failure or the longest task, in the order first seen.
void keep_telling_lanes(std::vector<ExecutorLane>& lanes, const TaskTable& tasks) {
  keep_first(lanes, max_lanes, [](const ExecutorLane& left, const ExecutorLane& right) {
    const auto rank = [](const ExecutorLane& lane) {
      return std::tuple(lane.has_culprit, lane.failed > 0, lane.longest_ms, lane.rows.front());
    };
    return rank(left) > rank(right);
  });
  std::ranges::sort(lanes, {}, [&](const ExecutorLane& lane) { return tasks.get(TaskField::executor, lane.rows[0]); });
}

std::vector<ExecutorLane> lanes_of(const ViewedStage& viewed) {
  const TaskTable& tasks = viewed.stage.tasks;
  std::vector<ExecutorLane> lanes(tasks.size() == 0 ? 0 : viewed.run.app.executors.size());
  for (std::uint32_t row = 0; row < tasks.size(); ++row) {
    ExecutorLane& lane = lanes.at(static_cast<std::size_t>(tasks.get(TaskField::executor, row)));
    lane.rows.push_back(row);
    lane.failed += tasks.status(row) == TaskStatus::failed ? 1 : 0;
    lane.longest_ms = std::max(lane.longest_ms, tasks.get(TaskField::duration_ms, row));
    lane.has_culprit = lane.has_culprit || viewed.is_culprit(row);
  }
  std::erase_if(lanes, [](const ExecutorLane& lane) { return lane.rows.empty(); });
  return lanes;
}

// The log does not say which slot ran a task, so each goes to the one that had been free the longest.
void write_lane_bars(JsonWriter& json, const ViewedStage& viewed, std::vector<std::uint32_t> rows, Period whole,
                     std::size_t max_tracks) {
  const TaskTable& tasks = viewed.stage.tasks;
  std::ranges::sort(rows, {}, [&](std::uint32_t row) { return std::pair(tasks.get(TaskField::launch_ms, row), row); });
  std::vector<std::int64_t> track_ends;
  json.objects("bars", rows, [&](std::uint32_t row) {
    const Period period = period_of_task(tasks, row);
    auto track = std::ranges::min_element(track_ends);
    if (track == track_ends.end() || (*track > period.start_ms && track_ends.size() < max_tracks))
      track = track_ends.insert(track_ends.end(), period.end_ms);
    *track = std::max(*track, period.end_ms);
    json.field("track", track - track_ends.begin());
    json.field("startMs", Period{whole.start_ms, period.start_ms}.length_ms());
    json.field("durationMs", period.length_ms());
    viewed.write_task(json, row);
  });
  json.field("tracks", track_ends.size());
}

void write_lane(JsonWriter& json, const ViewedStage& viewed, const ExecutorLane& lane, Period whole, bool crowded) {
  const TaskTable& tasks = viewed.stage.tasks;
  const Executor& executor = viewed.run.executor_of(tasks, lane.rows.front());
  json.field("executorId", executor.id);
  json.field("host", executor.host);
  json.field("numTasks", lane.rows.size());
  json.field("numFailedTasks", lane.failed);
  json.field("medianMs", median(values_of(tasks, Metric::duration_ms, lane.rows)));

  std::vector<std::uint32_t> drawn = lane.rows;
  if (crowded) {
    LoadProfile load(whole, lane_load_steps);
    for (const std::uint32_t row : lane.rows) load.add(period_of_task(tasks, row));
    json.field("load", load.means());
    keep_first(drawn, outstanding_tasks_per_lane, [&](std::uint32_t left, std::uint32_t right) {
      const auto rank = [&](std::uint32_t row) {
        return std::tuple(viewed.is_culprit(row), tasks.status(row) == TaskStatus::failed,
                          tasks.get(TaskField::duration_ms, row));
      };
      return rank(left) > rank(right);
    });
  }
  const auto slots = static_cast<std::size_t>(executor.slots);
  write_lane_bars(json, viewed, std::move(drawn), whole,
                  slots > 0 ? std::min(slots, max_lane_tracks) : max_lane_tracks);
}

}  // namespace

void write_executor_lanes(JsonWriter& json, const ViewedStage& viewed) {
  const TaskTable& tasks = viewed.stage.tasks;
  Period whole = tasks.size() == 0 ? Period{} : period_of_task(tasks, 0);
  for (std::size_t row = 0; row < tasks.size(); ++row) {
    const Period period = period_of_task(tasks, row);
    whole = {std::min(whole.start_ms, period.start_ms), std::max(whole.end_ms, period.end_ms)};
  }
  std::vector<ExecutorLane> lanes = lanes_of(viewed);
  json.object("executors", [&] {
    json.field("total", lanes.size());
    json.field("durationMs", whole.length_ms());
    keep_telling_lanes(lanes, tasks);
    std::size_t shown_tasks = 0;
    for (const ExecutorLane& lane : lanes) shown_tasks += lane.rows.size();
    json.objects("lanes", lanes,
                 [&](const ExecutorLane& lane) { write_lane(json, viewed, lane, whole, shown_tasks > max_lane_bars); });
  });
}

}  // namespace skewscope
