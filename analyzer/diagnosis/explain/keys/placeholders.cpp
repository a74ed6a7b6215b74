#include "analyzer/diagnosis/explain/keys/placeholders.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analyzer/diagnosis/explain/keys/spark_hash.h"
#include "analyzer/model/settings.h"
#include "analyzer/model/text.h"
#include "analyzer/stats/estimates.h"

namespace skewscope {
namespace {

struct Candidate {
  std::string_view text;
  bool common;  // the rarer ones are named only when a match is strong evidence
};

// The likelier first.
constexpr auto candidates = std::to_array<Candidate>({{"NULL", true},
                                                      {"0", true},
                                                      {"-1", true},
                                                      {"", true},
                                                      {"unknown", true},
                                                      {"UNKNOWN", true},
                                                      {"Unknown", true},
                                                      {"1970-01-01", true},
                                                      {"9999-12-31", true},
                                                      {"1900-01-01", false},
                                                      {"N/A", false},
                                                      {"n/a", false},
                                                      {"null", false},
                                                      {"None", false},
                                                      {"none", false},
                                                      {"00000000-0000-0000-0000-000000000000", false}});

struct TypedValue {
  KeyValue value;
  std::string literal;
};

std::optional<TypedValue> as_number(std::int32_t number, std::string_view type) {
  const std::string literal = std::to_string(number);
  if (type == "int" || type == "smallint" || type == "tinyint") return TypedValue{number, literal};
  if (type == "bigint") return TypedValue{std::int64_t{number}, literal};
  if (type == "float") return TypedValue{std::bit_cast<std::int32_t>(static_cast<float>(number)), literal};
  if (type == "double") return TypedValue{std::bit_cast<std::int64_t>(real(number)), literal};
  if (!type.starts_with("decimal(")) return std::nullopt;
  constexpr std::int64_t max_long_digits = 18;
  if (std::abs(std::int64_t{number}) > 1) return std::nullopt;
  const std::int64_t scale = parse_integer(before(after(type, ","), ")")).value_or(0);
  if (parse_integer(before(after(type, "("), ",")).value_or(0) <= max_long_digits && scale >= 0 &&
      scale <= max_long_digits)
    return TypedValue{number * std::llround(std::pow(10.0, real(scale))), literal};
  // A wide decimal is hashed by the bytes of its unscaled value.
  if (number != 0 && scale != 0) return std::nullopt;
  return TypedValue{std::string(1, static_cast<char>(number)), literal};
}

std::optional<TypedValue> as_type(std::string_view text, std::string_view type) {
  constexpr auto dates = std::to_array<std::pair<std::string_view, std::int32_t>>(
      {{"1970-01-01", 0}, {"9999-12-31", 2'932'896}, {"1900-01-01", -25'567}});
  const auto* const date = std::ranges::find(dates, text, [](const auto& entry) { return entry.first; });
  if (date != dates.end()) {
    if (type == "date") return TypedValue{date->second, "DATE '" + std::string(text) + "'"};
    if (type == "timestamp" && date->second == 0) return TypedValue{std::int64_t{0}, "CAST(0 AS TIMESTAMP)"};
    return std::nullopt;
  }
  if (type == "string" || type.starts_with("varchar"))
    return TypedValue{std::string(text), "'" + std::string(text) + "'"};
  const auto number = parse_integer(text);
  return number && std::in_range<std::int32_t>(*number) ? as_number(static_cast<std::int32_t>(*number), type)
                                                        : std::nullopt;
}

// For <=>, Spark hashes coalesce(key, the type's zero) and then isnull(key).
bool append_column(const KeyColumn& column, std::string_view type, std::string_view text, std::vector<KeyValue>& values,
                   std::vector<std::string>& literals) {
  const bool is_null = text == "NULL";
  std::optional<TypedValue> typed = is_null ? TypedValue{{}, "NULL"} : as_type(text, type);
  if (!typed || (is_null && !column.nullable)) return false;
  literals.push_back(typed->literal);
  if (is_null && column.null_safe) {
    typed.reset();
    for (const std::string_view zero : {"", "0", "1970-01-01"}) typed = typed ? typed : as_type(zero, type);
    if (!typed) return false;
  }
  values.push_back(typed->value);
  if (column.null_safe) values.emplace_back(std::int32_t{is_null ? 1 : 0});
  return true;
}

std::vector<Placeholder> landings_of(const Candidate& candidate, const std::vector<KeyColumn>& key,
                                     std::int64_t partitions) {
  std::vector<Placeholder> landings;
  // A long is always known, by the L after its id.
  for (const std::string_view guess : {"int", "string"}) {
    std::vector<KeyValue> values;
    Placeholder landing{.text = std::string(candidate.text)};
    const bool fits = std::ranges::all_of(key, [&](const KeyColumn& column) {
      return append_column(column, column.type.empty() ? guess : column.type, candidate.text, values, landing.literals);
    });
    if (!fits) continue;
    landing.is_type_guessed = std::ranges::any_of(key, [](const KeyColumn& column) { return column.type.empty(); });
    landing.reducer = partition_of(values, partitions);
    if (landings.empty() || landings.front().reducer != landing.reducer) landings.push_back(std::move(landing));
  }
  return landings;
}

// In reducers from the estimate. NULL is the commonest placeholder by far, and a numeral in a text column the rarest.
double doubt_about(const Placeholder& match, const ReducerRange& range) {
  constexpr double null_lead = 1;
  constexpr double numeral_lag = 0.7;
  const bool is_numeral_text = match.literals.front() == "'0'" || match.literals.front() == "'-1'";
  return std::abs(real(match.reducer) - range.likeliest) - (match.is_null() ? null_lead : 0) +
         (is_numeral_text ? numeral_lag : 0);
}

}  // namespace

std::optional<Placeholder> placeholder_in(const std::vector<KeyColumn>& key, const ReducerRange& range) {
  if (key.empty() || range.partitions <= 0) return std::nullopt;
  const double chance_each = real(range.last - range.first + 1) / real(range.partitions);
  // A common placeholder is worth naming at worse odds than a rare one, since it is so often right.
  constexpr double most_chance_if_common = 0.4;
  constexpr double most_chance_if_rare = 0.07;
  std::vector<Candidate> all(candidates.begin(), candidates.end());
  // Only a plain one, which needs no escaping in code.
  if (const auto& own = key.front().fallback;
      own && key.size() == 1 && std::ranges::count(all, *own, &Candidate::text) == 0 &&
      std::ranges::all_of(*own, [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_' || letter == ' ';
      }))
    all.push_back({*own, true});
  double tried = 0;
  for (const bool common : {true, false}) {
    std::vector<Placeholder> matches;
    for (const Candidate& candidate : all) {
      if (candidate.common != common) continue;
      for (Placeholder& landing : landings_of(candidate, key, range.partitions)) {
        ++tried;
        if (landing.reducer >= range.first && landing.reducer <= range.last) matches.push_back(std::move(landing));
      }
    }
    if (matches.empty()) continue;
    std::ranges::stable_sort(matches, {}, [&](const Placeholder& match) { return doubt_about(match, range); });
    Placeholder best = matches.front();
    for (const Placeholder& rival : std::span(matches).subspan(1)) best.rivals.push_back(rival.literals.front());
    best.coincidence = 1 - std::pow(1 - std::min(chance_each, 1.0), tried);
    if (best.coincidence <= (common ? most_chance_if_common : most_chance_if_rare)) return best;
    break;
  }
  return std::nullopt;
}

}  // namespace skewscope
