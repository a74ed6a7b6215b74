// Rewrites of a skewed join. Each gives the same rows as the join that it replaces.
#include <fmt/format.h>

#include <cmath>

#include "analyzer/diagnosis/fixes/broadcast_fit.h"
#include "analyzer/diagnosis/fixes/families.h"
#include "analyzer/diagnosis/fixes/join_script.h"
#include "analyzer/diagnosis/fixes/rewrites.h"
#include "analyzer/diagnosis/plan/operation.h"
#include "analyzer/diagnosis/prose.h"

namespace skewscope {
namespace {

std::string big_table(const SkewCase& skew) { return named(skew.plan().table_name(skew.culprit.rows_from)); }
std::string other_table(const SkewCase& skew) { return named(skew.plan().table_name(skew.culprit.other_input)); }
bool keeps_other(const SkewCase& skew) { return keeps_unmatched(skew.culprit.join->type, opposite(skew.culprit.side)); }

// The right side of these only says whether a key exists.
bool is_lookup_side(const SkewCase& skew) {
  return skew.culprit.side == Side::right && skew.culprit.join->type >= JoinType::semi;
}

bool can_rewrite(const SkewCase& skew) {
  const JoinText& join = *skew.culprit.join;
  // Whether one of other's rows matched nothing would then depend on rows in several tasks.
  const bool loses_unmatched = keeps_other(skew) && !join.condition.empty();
  return join.type != JoinType::existence && !is_lookup_side(skew) && !loses_unmatched && !skew.culprit.keys.empty();
}

std::optional<Fix> route_fix(const SkewCase& skew) {
  if (!skew.hot_key || !can_rewrite(skew)) return std::nullopt;
  const Placeholder& key = *skew.hot_key;
  const bool can_match = !key.is_null() || std::ranges::all_of(skew.culprit.keys, &Key::null_safe);
  JoinScript code(skew.plan(), skew.culprit.node, skew.culprit.side);
  Script& script = code.script();
  const std::string is_hot = holds_placeholder(code.big_keys(), key);
  const Frame hot = script.step("hot_rows", code.big().where(is_hot));
  const Frame matches =
      can_match ? code.other().where(holds_placeholder(code.other_keys(), key)) : code.other().limit(0);
  const Frame routed = script.step("routed", code.join(hot, matches.broadcast(), code.type_without_other()));
  Frame other = code.other();
  if (can_match && keeps_other(skew)) {
    // Its own rows with this key were matched above, unless the skewed side has none.
    Expressions renamed;
    for (const std::string& column : code.big_keys())
      renamed.push_back(fmt::format("{} AS hot_{}", sql_name(column), renamed.size()));
    other = script.step("unmatched", other.join(hot.select(renamed).limit(1).broadcast(),
                                                {JoinType::anti, {}, HotKeys::match(code.other_keys())}));
  }
  const Frame rest = script.step("others", code.join(code.big().where("NOT (" + is_hot + ")"), other));
  const std::string how =
      can_match ? fmt::format("Join the rows with {} to their few matches by broadcast, and shuffle only the rest.",
                              placeholder_in_words(key))
                : "NULL matches nothing, so those rows need no shuffle: set them aside and add them back.";
  return Fix{.kind = key.is_null() ? "route-nulls" : "route-sentinel",
             .title = fmt::format("Route the rows with {} around the join", placeholder_in_words(key)),
             .explanation = sentences({how, "The result is the same.", data_quality_note(skew)}),
             .saving_ms = skew.forecast.saving_ms(routed_around_shuffle(skew)),
             .snippets = std::move(code).finish(routed.union_all(rest))};
}

// More rows out of the hot task than went in: each of the key's rows has many matches.
bool multiplies_rows(const SkewCase& skew) {
  const Amounts out = amounts_of(skew.tasks.partitions, skew.stage(), skew.culprit.node, SqlMetric::output_rows);
  const TaskRef worst = skew.worst().measured;
  return skew.holdup.cause == Cause::row_explosion ||
         (!out.empty() && worst && out[skew.holdup.worst()] > 2 * worst[Metric::shuffle_read_records]);
}

std::optional<Fix> broadcast_fix(const SkewCase& skew) {
  const Culprit& culprit = skew.culprit;
  const PlanIndex& plan = skew.plan();
  if (!can_broadcast(culprit.join->type, opposite(culprit.side)) || culprit.both_sides || multiplies_rows(skew))
    return std::nullopt;
  const auto fit = broadcast_fit(skew.tasks.run, plan, culprit.other_shuffle.exchange);
  if (!fit || !fit->fits) return std::nullopt;
  // A window or join on the same key would shuffle the hot key into one task again. An aggregate shrinks it first.
  const NodeId next = relies_on_partitioning(plan, plan[culprit.node].parent);
  const bool skew_moves = next != no_node && plan.kind(next) != NodeKind::aggregate;
  if (skew_moves && plan.kind(next) != NodeKind::shuffle_join) return std::nullopt;
  Rewrite rewrite = done_by_mappers(skew);
  rewrite.extra_ms = fit->cost_ms() + (next != no_node ? extra_pass_ms(skew) : 0);
  const bool was_repartitioned = culprit.shuffle.partitioning.origin == Partitioning::Origin::repartition;
  const auto saving_ms = skew_moves ? std::nullopt : skew.forecast.saving_ms(rewrite);
  if (saving_ms == 0) return std::nullopt;

  const double threshold = skew.settings().bytes(setting::broadcast_threshold);
  const std::string needed = size_setting(std::exp2(std::ceil(std::log2(std::max(1.25 * fit->bytes, mib)))));
  std::string automatic =
      fmt::format("Spark's estimate of its size was over `{}`, so it takes the hint.", setting::broadcast_threshold);
  if (threshold < fit->bytes) {
    automatic = fmt::format("Use the hint, or set `{}` to {}: it is {} now.", setting::broadcast_threshold, needed,
                            threshold < 0 ? "off" : size_setting(threshold));
  }
  return Fix{.kind = "broadcast",
             .title = fmt::format("Broadcast {} ({})", other_table(skew), human_bytes(fit->bytes)),
             .explanation = sentences(
                 {fmt::format("Then {} is not shuffled by the key at all.", big_table(skew)), fit->in_words(),
                  automatic, was_repartitioned ? "Remove the repartition before the join too." : "",
                  skew_moves ? capitalised(phrase_of(plan, next)) + " shares this shuffle, and needs the same." : ""}),
             .saving_ms = saving_ms,
             .snippets = broadcast_snippets(plan, culprit.node, opposite(culprit.side))};
}

std::optional<Fix> salt_fix(const SkewCase& skew) {
  if (!can_rewrite(skew) || skew.plan().kind(skew.culprit.node) != NodeKind::shuffle_join) return std::nullopt;
  const auto [salts, reason] = salts_for(skew);
  JoinScript code(skew.plan(), skew.culprit.node, skew.culprit.side);
  Script& script = code.script();
  const HotKeys hot = hot_keys_of(script, code.big(), code.big_keys(), hot_key_count(skew));
  // A NULL key is salted too, but matches nothing, so it needs no copies.
  const bool nulls_match = std::ranges::all_of(skew.culprit.keys, &Key::null_safe);
  std::vector<std::string> copy_marks;
  Expressions renamed;
  for (const std::string& column : hot.columns)
    renamed.push_back(column + " AS " + copy_marks.emplace_back("copy_" + column));
  const std::string salt = salt_expression(skew.plan(), skew.culprit.rows_from, salts);
  const Frame big = script.step(
      "salted", code.big()
                    .join(hot.frame.broadcast(), {JoinType::left, {}, HotKeys::match(code.big_keys())})
                    .select({"*", fmt::format("IF(hot_rows IS NULL, 0, {}) AS {}", salt, code.big_salt())}));
  const std::string copy_match = HotKeys::match(code.other_keys(), nulls_match ? "<=>" : "=", "copy_hot");
  const Frame copies = script.step(
      "copies", code.other()
                    .join(hot.frame.select(renamed).broadcast(), {JoinType::left, {}, copy_match})
                    .select({"*", fmt::format("explode(sequence(0, IF(copy_hot_rows IS NULL, 0, {}))) AS {}", salts - 1,
                                              code.other_salt())}));
  Frame joined = code.join(big, copies, skew.culprit.join->type, true);
  // A copy whose salt no row drew is not an unmatched row.
  if (keeps_other(skew)) joined = script.step("joined", joined).where("copy_hot_rows IS NULL OR hot_rows IS NOT NULL");
  std::vector<std::string> helpers = hot.columns;
  helpers.insert(helpers.end(), copy_marks.begin(), copy_marks.end());
  helpers.push_back(code.big_salt());
  if (code.other_salt() != code.big_salt()) helpers.push_back(code.other_salt());

  Rewrite rewrite = salted(skew, real(salts));
  rewrite.extra_ms = 2 * extra_pass_ms(skew);
  return Fix{.kind = "salt",
             .title = fmt::format("Salt the hot keys {} ways", salts),
             .explanation = sentences({fmt::format("Give the hot keys' rows in {} a salt, and copy their matches in {} "
                                                   "once for each. Other keys stay as they are.",
                                                   big_table(skew), other_table(skew)),
                                       reason, "The code counts the keys first, so no list of them goes stale."}),
             .saving_ms = skew.forecast.saving_ms(rewrite),
             .snippets = std::move(code).finish(joined.without(helpers))};
}

std::optional<Fix> distinct_lookup_fix(const SkewCase& skew) {
  const JoinText& join = *skew.culprit.join;
  if (!is_lookup_side(skew) || !join.condition.empty() || join.type == JoinType::existence) return std::nullopt;
  JoinScript code(skew.plan(), skew.culprit.node, Side::right);
  const Frame keys =
      code.script().step("distinct_keys", code.big().group_by(sql_names(code.big_keys()), {"count(*) AS key_rows"}));
  const Frame result = code.join(keys, code.other());
  return Fix{
      .kind = "distinct-keys",
      .title = fmt::format("Reduce {} to its distinct keys first", big_table(skew)),
      .explanation =
          "This join asks only whether a key exists there, and each map task can drop its repeats before the shuffle.",
      .saving_ms = skew.forecast.saving_ms(dropped_by_mappers(skew)),
      .snippets = std::move(code).finish(result)};
}

// Spark broadcast the side with the repeated key because its files were smaller. Each of its rows matches only once.
std::optional<Fix> swap_build_side_fix(const SkewCase& skew) {
  const Culprit& culprit = skew.culprit;
  const PlanIndex& plan = skew.plan();
  if (plan.kind(culprit.node) != NodeKind::broadcast_join || !can_broadcast(culprit.join->type, opposite(culprit.side)))
    return std::nullopt;
  const NodeId broadcast = plan.first_below(culprit.rows_from, NodeKind::broadcast);
  const double built_rows = real(plan.rows_from(culprit.rows_from).value_or(0));
  if (broadcast == no_node || total_amount(skew.holdup.load.amounts) > 1.2 * built_rows) return std::nullopt;
  // The log has no size for the streamed side but its files', which are compressed.
  constexpr double usual_compression = 3;
  const double streamed_rows = real(plan.rows_from(culprit.other_input).value_or(0));
  const double streamed_bytes = std::max(
      usual_compression * (skew.stage().total(Metric::input_bytes) + skew.stage().total(Metric::shuffle_read_bytes)),
      100 * streamed_rows);
  const BroadcastFit fit = broadcast_fit(skew.tasks.run, plan, streamed_bytes, streamed_rows);
  if (!fit.fits) return std::nullopt;
  const auto builder = std::ranges::find_if(skew.tasks.run.stages(), [&](const RunStage& stage) {
    return stage.plan == &plan && stage.fragment == plan.original_of(broadcast);
  });
  const double tasks = builder == skew.tasks.run.stages().end() ? skew.stage().slots : builder->partitions();
  const double pieces = std::clamp(tasks, 1.0, 10'000.0);
  const Rewrite rewrite{.task_ms =
                            std::vector(static_cast<std::size_t>(pieces), sum_of(skew.tasks.durations()) / pieces)};
  return Fix{
      .kind = "swap-build-side",
      .title = fmt::format("Stream {}, and build the hash table from {}", big_table(skew), other_table(skew)),
      .explanation = sentences(
          {fmt::format(
               "Spark broadcast {0}, so the task that holds the repeated key's one row in {1} gets all its matches. "
               "The other way round, they are spread as the files of {0} are. The size of {1} is an estimate.",
               big_table(skew), other_table(skew)),
           fit.in_words()}),
      .saving_ms = skew.forecast.saving_ms(rewrite),
      .snippets = broadcast_snippets(plan, culprit.node, opposite(culprit.side))};
}

Fix check_duplicates_fix(const SkewCase& skew) {
  return {
      .kind = "fix-duplicates",
      .title = fmt::format("Check whether {} should repeat on both sides", named_list(columns_of(skew.culprit.keys))),
      .explanation =
          fmt::format("A key with m rows in {} and n in {} gives m × n. If one side should have one row for each key, "
                      "the output is "
                      "wrong as well as slow: remove the duplicates there, or add the missing column to the join.",
                      big_table(skew), other_table(skew))};
}

}  // namespace

std::vector<Fix> join_fixes(const SkewCase& skew) {
  std::vector<Fix> fixes;
  const auto offer = [&](std::optional<Fix> fix) {
    if (fix) fixes.push_back(std::move(*fix));
  };
  const bool is_shuffled = skew.plan().kind(skew.culprit.node) == NodeKind::shuffle_join;
  if (is_shuffled) offer(route_fix(skew));
  if (skew.holdup.cause == Cause::row_explosion) {
    offer(swap_build_side_fix(skew));
    if (fixes.empty() && !skew.culprit.keys.empty()) offer(check_duplicates_fix(skew));
  }
  if (!is_shuffled) return fixes;
  offer(broadcast_fix(skew));
  offer(aqe_fix(skew));
  offer(distinct_lookup_fix(skew));
  offer(salt_fix(skew));
  return fixes;
}

}  // namespace skewscope
