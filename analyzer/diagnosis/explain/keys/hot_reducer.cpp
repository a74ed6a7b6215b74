#include "analyzer/diagnosis/explain/keys/hot_reducer.h"

#include <algorithm>
#include <cmath>

#include "analyzer/diagnosis/plan/data_type.h"
#include "analyzer/diagnosis/plan/lineage.h"

namespace skewscope {
namespace {

// An estimate is given this many standard errors, and this part of a reducer for rounding.
constexpr double standard_errors = 2.5;
constexpr double rounding_error = 0.3;

// Ordinary reducers are nearly equal, so the rows before the hot task, in reducers, give its number.
class ReducerRuler {
 public:
  // `hot` has one entry for each task: how many hot reducers it stands for (0 for the later pieces of a split one),
  // or -1 for an ordinary task.
  ReducerRuler(const Amounts& rows, const std::vector<int>& hot, double ordinary_reducers) : rows_(rows), hot_(hot) {
    double total = 0;
    for (std::size_t at = 0; at < rows.size(); ++at) total += hot[at] < 0 ? rows[at] : 0;
    rows_each_ = share_of(total, ordinary_reducers);
    reducers_ = ordinary_reducers;
  }

  // The estimate for the task at `position`, and how far off it may be.
  std::optional<std::pair<double, double>> measure(std::size_t position) const {
    if (rows_each_ <= 0) return std::nullopt;
    double before = 0;
    double hot_before = 0;
    double whole_before = 0;
    double whole = 0;
    double squared_error = 0;
    double ordinary_tasks = 0;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      if (at == position) whole_before = whole;
      if (hot_[at] >= 0) {
        hot_before += at < position ? hot_[at] : 0;
        continue;
      }
      const double reducers = rows_[at] / rows_each_;
      before += at < position ? reducers : 0;
      whole += std::round(reducers);
      squared_error += std::pow(reducers - std::round(reducers), 2);
      ++ordinary_tasks;
    }
    // Each task holds a whole number of reducers. If the counts look whole and add up, they are right.
    // Counts with no relation to whole numbers would be off by 0.29 on average.
    constexpr double looks_whole = 0.17;
    constexpr double wraps_around = 0.22;
    constexpr double enough_tasks = 4;
    const double task_error = std::sqrt(squared_error / ordinary_tasks);
    if (whole == reducers_ && task_error < looks_whole && ordinary_tasks >= enough_tasks)
      return std::pair(hot_before + whole_before, 0.0);
    // Errors near a half wrap around, so then the tasks' own spread is the better measure.
    const double each_error = task_error < wraps_around ? task_error : std::max(task_error, spread_of_full_tasks());
    const double error = each_error * std::sqrt(ordinary_tasks * before * (reducers_ - before)) / reducers_;
    return std::pair(hot_before + before, rounding_error + (standard_errors * error));
  }

 private:
  // AQE fills each task to its target, but for the last one and those that a hot one cut short.
  double spread_of_full_tasks() const {
    std::vector<double> sizes;
    for (std::size_t at = 0; at + 1 < rows_.size(); ++at) {
      if (hot_[at] < 0 && hot_[at + 1] < 0) sizes.push_back(rows_[at] / rows_each_);
    }
    // Too few to have a spread. A guess that is too small can miss a placeholder, but cannot invent one.
    constexpr std::size_t enough_sizes = 3;
    constexpr double one_reducers_error = 0.1;
    if (sizes.size() < enough_sizes) return one_reducers_error * std::sqrt(reducers_ / real(rows_.size()));
    const double usual = typical_of(sizes);
    for (double& size : sizes) size = std::abs(size - usual);
    constexpr double deviations_per_median = 1.48;
    return deviations_per_median * typical_of(std::move(sizes));
  }

  const Amounts& rows_;
  const std::vector<int>& hot_;
  double rows_each_ = 0;
  double reducers_ = 0;
};

// At either end of the shuffle, AQE packs a remainder under its minimum size into the hot task.
// Gives the least and most ordinary reducers that may be in there.
std::pair<double, double> packed_reducers(const StageTasks& tasks, const SkewSite& site, std::size_t position) {
  const double reducers = real(site.shuffle.partitioning.partitions);
  const Amounts& other = site.other_shuffle.rows;
  if (!other.empty() && !site.both_sides && other[position] >= 0) {
    const double rows_each = total_amount(other) / reducers;
    const double inside = share_of(other[position], rows_each);
    const double error = rounding_error + (standard_errors * std::sqrt(share_of(inside, rows_each)));
    constexpr double enough_rows = 10;
    if (rows_each >= enough_rows)
      return {std::max(0.0, std::ceil(inside - 1 - error)), std::max(0.0, std::floor(inside - 1 + error))};
  }
  const Amounts bytes = amounts_of(tasks.partitions, Metric::shuffle_read_bytes);
  const double outside = total_amount(bytes) - std::max(0.0, bytes[position]);
  const double smallest = tasks.run.settings(tasks.stage.query).smallest_coalesced_bytes();
  return {0, std::floor((reducers - 1) * share_of(smallest, smallest + outside))};
}

std::optional<ReducerRange> under_adaptive_reader(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site,
                                                  std::size_t position) {
  const std::int64_t reducers = site.shuffle.partitioning.partitions;
  const Amounts rows = amounts_of(tasks.partitions, Metric::shuffle_read_records);
  const auto [first, last] = pieces_of(tasks, site, position);
  std::vector<int> hot(rows.size(), -1);
  for (const auto* positions : {&holdup.culprits, &holdup.large}) {
    for (const std::size_t at : *positions) hot[at] = 1;
  }
  for (std::size_t at = first; at <= last; ++at) hot[at] = at == first ? 1 : 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (hot[at] < 0 && !tasks.partitions[at].succeeded) return std::nullopt;
  }
  const bool all_seen = tasks.branch != no_node || real(rows.size()) == tasks.stage.partitions();
  if (!all_seen || holdup.cause != Cause::hot_key) return std::nullopt;

  const auto range = [&](double from, double to) {
    return ReducerRange{std::clamp<std::int64_t>(rounded(from), 0, reducers - 1),
                        std::clamp<std::int64_t>(rounded(to), 0, reducers - 1), reducers};
  };
  if (first == 0 || last + 1 == rows.size()) {
    const auto [least, most] = first == last ? packed_reducers(tasks, site, position) : std::pair(0.0, 0.0);
    return first == 0 ? range(least, most) : range(real(reducers - 1) - most, real(reducers - 1) - least);
  }
  const auto measured = ReducerRuler(rows, hot, real(reducers - std::ranges::count(hot, 1))).measure(first);
  if (!measured || !std::isfinite(measured->second)) return std::nullopt;
  const auto [estimate, error] = *measured;
  ReducerRange around = range(std::min(std::ceil(estimate - error), std::round(estimate)),
                              std::max(std::floor(estimate + error), std::round(estimate)));
  around.likeliest = estimate;
  return around;
}

std::vector<KeyColumn> key_columns(const PlanIndex& plan, const SkewSite& site) {
  std::vector<KeyColumn> columns;
  for (std::size_t at = 0; at < site.keys.size(); ++at) {
    const Key& key = site.keys[at];
    KeyColumn& column = columns.emplace_back(std::string(type_of(*as_written(plan, site.rows_from, key.value))),
                                             may_be_null(plan, site.rows_from, key.value), key.null_safe);
    Expr value = as_read(plan, site.rows_from, key.value);
    while (value->is("lower(") || value->is("upper(") || value->is("trim(")) value = value->operands.front();
    if (value->is("coalesce(") && value->operands.back()->kind == Expression::Kind::literal)
      column.fallback = value->operands.back()->text;
    if (!site.join) continue;
    // Elsewhere Spark filters NULL keys out before the shuffle.
    column.nullable &= key.null_safe || keeps_unmatched(site.join->type, site.side);
    const Keys& other_keys = site.join->keys(opposite(site.side));
    if (column.type.empty() && at < other_keys.size())
      column.type = type_of(*as_written(plan, site.other_input, other_keys[at].value));
  }
  return columns;
}

// A join can use a user's shuffle on fewer columns than it compares, and then its keys' hash says nothing.
bool is_shuffled_by_keys(const PlanIndex& plan, const SkewSite& site) {
  return site.keys.is_whole && site.keys.size() == keys_of(site.shuffle.partitioning, plan).size();
}

}  // namespace

std::pair<std::size_t, std::size_t> pieces_of(const StageTasks& tasks, const SkewSite& site, std::size_t position) {
  std::size_t first = position;
  std::size_t last = first;
  const NodeId reader = site.shuffle.reader;
  // Each piece reads the other side's whole partition again.
  const Amounts& other = site.other_shuffle.bytes;
  if (reader == no_node || other.empty() || tasks.stage.plan->total(reader, SqlMetric::skewed_splits).value_or(0) == 0)
    return {first, last};
  while (first > 0 && other[first - 1] == other[position]) --first;
  while (last + 1 < other.size() && other[last + 1] == other[position]) ++last;
  return {first, last};
}

std::optional<ReducerRange> hot_reducers(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site,
                                         std::size_t position) {
  const ShuffleInput& shuffle = site.shuffle;
  const std::int64_t reducers = shuffle.partitioning.partitions;
  if (!shuffle || shuffle.partitioning.scheme != Partitioning::Scheme::hash || reducers < 2) return std::nullopt;
  if (shuffle.reader != no_node && (*tasks.stage.plan)[shuffle.reader].text.ends_with("local")) return std::nullopt;
  const bool in_union = tasks.branch != no_node;
  const double task_count = in_union ? real(tasks.partitions.size()) : tasks.stage.partitions();
  const auto [first, last] = pieces_of(tasks, site, position);
  if (task_count != real(reducers) || first != last)
    return shuffle.reader != no_node ? under_adaptive_reader(tasks, holdup, site, position) : std::nullopt;
  const std::int64_t reducer = tasks.partitions[position].id - (in_union ? tasks.partitions.front().id : 0);
  return reducer >= 0 && reducer < reducers ? std::optional(ReducerRange{reducer, reducer, reducers}) : std::nullopt;
}

std::optional<Placeholder> find_hot_key(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site,
                                        std::size_t position) {
  if (holdup.cause != Cause::hot_key && holdup.cause != Cause::row_explosion) return std::nullopt;
  const auto range = hot_reducers(tasks, holdup, site, position);
  if (!range || !is_shuffled_by_keys(*tasks.stage.plan, site)) return std::nullopt;
  return placeholder_in(key_columns(*tasks.stage.plan, site), *range);
}

std::vector<OtherHotKey> find_other_hot_keys(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site) {
  // Each one tried is another chance of a false match.
  constexpr std::size_t max_tried = 4;
  std::vector<OtherHotKey> others;
  if (!site.shuffle) return others;
  const auto [first, last] = pieces_of(tasks, site, holdup.worst());
  for (const std::size_t at : std::span(holdup.culprits).first(std::min(holdup.culprits.size(), max_tried))) {
    if (at >= first && at <= last) continue;
    if (auto key = find_hot_key(tasks, holdup, site, at)) others.push_back({at, std::move(*key)});
  }
  return others;
}

std::optional<HotPartition> hot_partition_of(const StageTasks& tasks, const Holdup& holdup, const SkewSite& site) {
  if (holdup.cause != Cause::hot_key && holdup.cause != Cause::row_explosion) return std::nullopt;
  const auto range = hot_reducers(tasks, holdup, site, holdup.worst());
  if (!range || !is_shuffled_by_keys(*tasks.stage.plan, site)) return std::nullopt;
  const PlanIndex& plan = *tasks.stage.plan;
  HotPartition hot{*range};
  for (const Key& key : site.keys.items) {
    // A census counts columns as they are, so a computed key's values are not in it. A wider integer is the same.
    Expr value = as_written(plan, site.rows_from, key.value);
    const std::string type(type_of(*value));
    if (value->is("cast(") && integer_rank(type) > 0) value = value->operands.front();
    if (key.null_safe || (!value->is_column() && value->kind != Expression::Kind::field)) return std::nullopt;
    // A lone key may go by either side's name.
    std::vector<std::string> names =
        site.join && site.keys.size() == 1 ? key_paths(plan, site.node) : paths_in({value});
    if (const Expr read = as_read(plan, site.rows_from, value); read->is_column()) names.emplace_back(read->name);
    hot.columns.push_back({std::move(names), type});
  }
  return hot;
}

}  // namespace skewscope
