#include "analyzer/model/damage.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/model/column.h"

namespace skewscope {

std::string describe(const Damage& damage) {
  const std::string_view meaning = spec_of(damage.kind).meaning;
  return damage.first_seen.empty() ? fmt::format("{}.", meaning)
                                   : fmt::format("{} (first: {}).", meaning, damage.first_seen);
}

void add_damage(std::vector<Damage>& all, Damage damage) {
  if (damage.count <= 0) return;
  const auto place = std::ranges::lower_bound(all, damage.kind, {}, &Damage::kind);
  if (place != all.end() && place->kind == damage.kind) {
    place->count = saturating_add(place->count, damage.count);
  } else {
    all.insert(place, std::move(damage));
  }
}

}  // namespace skewscope
