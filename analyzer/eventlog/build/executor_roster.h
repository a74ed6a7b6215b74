// Gathers the executors, with the totals that the History Server keeps for each.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "analyzer/eventlog/build/text_keeper.h"
#include "analyzer/eventlog/parse/events.h"

namespace skewscope {

class ExecutorRoster {
 public:
  explicit ExecutorRoster(std::int64_t max_executors) : max_executors_(max_executors) {}

  // Each is false for a repeated event.
  bool add(const event::ExecutorAdded& event);
  bool add(const event::BlockManagerAdded& event);
  bool add(const event::ResourceProfile& event);
  bool remove(event::ExecutorRemoved event, TextKeeper& texts);
  bool exclude(event::Excluded event);
  bool lift(const event::ExclusionLifted& event);

  void raise_peaks(const event::ExecutorMetrics& event);

  // The executor's position in Application::executors.
  std::size_t position_of(std::string_view id, std::string_view host);

  void start_task(std::size_t position);
  void end_task(std::size_t position, const event::TaskEnd& task, bool was_active);

  // Moves the executors, profiles and exclusions into an application that has its settings.
  void finish(Application& app);

 private:
  Executor& enrol(const std::string& id, const std::string& host, std::int64_t time_ms);

  struct HashOfId : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<Executor> executors_;
  boost::unordered_flat_map<std::string, std::size_t, HashOfId, std::equal_to<>> positions_;
  std::map<std::int32_t, ResourceProfile> profiles_;
  std::vector<Exclusion> exclusions_;
  // By what is excluded, and from what: the position of its latest exclusion.
  std::map<std::tuple<bool, std::string, std::optional<StageKey>>, std::size_t> latest_exclusions_;
  std::int64_t max_executors_;
};

}  // namespace skewscope
