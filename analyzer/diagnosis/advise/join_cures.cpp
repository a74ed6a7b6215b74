// Rewrites of a skewed join. Each gives the same rows as the join that it replaces.
#include <cmath>

#include "analyzer/diagnosis/advise/cure.h"
#include "analyzer/diagnosis/advise/rewritten_tasks.h"
#include "analyzer/diagnosis/plan/lineage.h"

namespace skewscope {
namespace {

bool is_lookup_side(const SkewCase& skew) { return skew.site.side == Side::right && is_lookup(skew.site.join->type); }

// A stream allows neither a count of its keys nor a second reading.
bool can_rewrite(const SkewCase& skew) {
  const JoinStep& join = *skew.site.join;
  return join.type < JoinType::existence && !join.is_single && join.pairs_keys() && !skew.is_streaming() &&
         gathers_key_again(skew.plan(), skew.site.node) == no_node;
}

// With a further condition, whether one of the other side's rows matched nothing would depend on several tasks.
bool can_spread_matches(const SkewCase& skew) {
  const JoinStep& join = *skew.site.join;
  return !join.condition || !keeps_unmatched(join.type, opposite(skew.site.side));
}

std::optional<Cure> route(const SkewCase& skew) {
  if (!skew.hot_key || !can_rewrite(skew) || is_lookup_side(skew)) return std::nullopt;
  const bool can_match = !skew.hot_key->is_null() || std::ranges::all_of(skew.site.keys.items, &Key::null_safe);
  if (can_match && !can_spread_matches(skew)) return std::nullopt;
  return Cure{.kind = skew.hot_key->is_null() ? CureKind::route_nulls : CureKind::route_sentinel,
              .saving_ms = skew.forecast.saving_ms(routed_around_shuffle(skew))};
}

// Each of the key's rows has several matches, which a broadcast would leave in few tasks again.
bool multiplies_rows(const SkewCase& skew) {
  constexpr double several_matches = 2;
  const Amounts out = amounts_of(skew.tasks.partitions, skew.stage(), skew.site.node, SqlMetric::output_rows);
  const TaskRef worst = skew.worst().measured;
  return skew.holdup.cause == Cause::row_explosion ||
         (!out.empty() && worst && out[skew.holdup.worst()] > several_matches * worst[Metric::shuffle_read_records]);
}

std::optional<Cure> broadcast(const SkewCase& skew) {
  const SkewSite& site = skew.site;
  const PlanIndex& plan = skew.plan();
  if (!can_broadcast(site.join->type, opposite(site.side)) || site.both_sides || multiplies_rows(skew))
    return std::nullopt;
  const auto fit = broadcast_fit(skew.tasks.run, plan, site.other_shuffle.exchange);
  // A later join on the key can be broadcast in its turn. A window cannot.
  const NodeId next = gathers_key_again(plan, site.node);
  if (!fit || !fit->fits || (next != no_node && plan.kind(next) != NodeKind::shuffle_join)) return std::nullopt;
  Rewrite rewrite = done_by_mappers(skew);
  const bool is_shuffled_again = relies_on_partitioning(plan, plan[site.node].parent) != no_node;
  rewrite.extra_ms = fit->cost_ms() + (is_shuffled_again ? extra_pass_ms(skew) : 0);
  return Cure{.kind = CureKind::broadcast,
              .saving_ms = next != no_node ? std::nullopt : skew.forecast.saving_ms(rewrite),
              .fit = fit};
}

std::optional<Cure> salt(const SkewCase& skew) {
  const std::int64_t salts = salts_for(skew);
  if (!can_rewrite(skew) || is_lookup_side(skew) || !can_spread_matches(skew) || salts < 2) return std::nullopt;
  Rewrite rewrite = salted(skew, real(salts));
  rewrite.extra_ms = 2 * extra_pass_ms(skew);
  return Cure{.kind = CureKind::salt, .saving_ms = skew.forecast.saving_ms(rewrite), .pieces = salts};
}

std::optional<Cure> distinct_keys(const SkewCase& skew) {
  if (!can_rewrite(skew) || !is_lookup_side(skew)) return std::nullopt;
  // The columns of a further condition must be kept too, and the log does not show how many values they have.
  const Expr& condition = skew.site.join->condition;
  const auto is_left = [&](const Expr& column) { return provides(skew.plan(), skew.site.other_input, *column); };
  if (condition && !std::ranges::all_of(columns_in(condition), is_left)) return Cure{CureKind::distinct_keys};
  return Cure{.kind = CureKind::distinct_keys, .saving_ms = skew.forecast.saving_ms(dropped_by_mappers(skew))};
}

// Spark broadcast the side with the repeated key because its files were smaller. Each of its rows matches only once.
std::optional<Cure> swap_build_side(const SkewCase& skew) {
  const SkewSite& site = skew.site;
  const PlanIndex& plan = skew.plan();
  if (plan.kind(site.node) != NodeKind::broadcast_join || !can_broadcast(site.join->type, opposite(site.side)))
    return std::nullopt;
  const NodeId built = plan.first_below(site.rows_from, NodeKind::broadcast);
  constexpr double about_once = 1.2;
  if (built == no_node ||
      total_amount(skew.holdup.load.amounts) > about_once * real(plan.rows_from(site.rows_from).value_or(0)))
    return std::nullopt;
  // The log has no size for the streamed side but its files', which are compressed.
  constexpr double usual_compression = 3;
  constexpr double usual_row_bytes = 100;
  const double streamed_rows = real(plan.rows_from(site.other_input).value_or(0));
  const double streamed_bytes = std::max(
      usual_compression * (skew.stage().total(Metric::input_bytes) + skew.stage().total(Metric::shuffle_read_bytes)),
      usual_row_bytes * streamed_rows);
  const BroadcastFit fit = broadcast_fit(skew.tasks.run, plan, streamed_bytes, streamed_rows);
  if (!fit.fits) return std::nullopt;
  const auto builder = std::ranges::find_if(skew.tasks.run.stages(), [&](const RunStage& stage) {
    return stage.plan == &plan && stage.fragment == plan.original_of(built);
  });
  const double tasks = builder == skew.tasks.run.stages().end() ? skew.stage().slots : builder->partitions();
  return Cure{
      .kind = CureKind::swap_build_side, .saving_ms = skew.forecast.saving_ms(shared_among(skew, tasks)), .fit = fit};
}

}  // namespace

Cures join_cures(const SkewCase& skew) {
  Cures cures;
  const auto offer = [&](std::optional<Cure> cure) {
    if (cure) cures.push_back(std::move(*cure));
  };
  const bool is_shuffled = skew.plan().kind(skew.site.node) == NodeKind::shuffle_join;
  if (is_shuffled) offer(route(skew));
  if (skew.holdup.cause == Cause::row_explosion) {
    offer(swap_build_side(skew));
    if (cures.empty() && !skew.site.keys.empty()) offer(Cure{CureKind::fix_duplicates});
  }
  if (!is_shuffled) return cures;
  offer(broadcast(skew));
  offer(aqe_cure(skew));
  offer(distinct_keys(skew));
  offer(salt(skew));
  if (cures.empty()) offer(Cure{CureKind::change_keys});
  return cures;
}

}  // namespace skewscope
