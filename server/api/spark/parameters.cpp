#include "server/api/spark/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/error.h"
#include "analyzer/model/settings.h"
#include "analyzer/model/tasks.h"
#include "server/text.h"

namespace skewscope::spark_api {
namespace {

// Spark's web framework answers 404 for a parameter that it cannot convert.
template <class Convert>
auto or_not_found(const Convert& convert) {
  try {
    return convert();
  } catch (const Error& error) {
    throw Error(ErrorKind::not_found, error.sentence());
  }
}

}  // namespace

StatusFilter::StatusFilter(const Request& request, std::string_view parameter,
                           std::span<const std::string_view> names) {
  for (const std::string& status : request.query_all(parameter))
    wanted_ |= 1U << or_not_found([&] { return Request::choose(parameter, status, names); });
}

StatusFilter task_status_filter(const Request& request, std::string_view parameter) {
  std::vector<std::string_view> names(task_status_names.begin(), task_status_names.end());
  names.emplace_back("UNKNOWN");
  return {request, parameter, names};
}

bool flag_parameter(const Request& request, std::string_view name, bool fallback) {
  const auto text = request.query(name);
  return text ? parse_boolean(*text).value_or(false) : fallback;
}

std::size_t choice_parameter(const Request& request, std::string_view name, std::span<const std::string_view> names) {
  return or_not_found([&] { return request.query_choice(name, names).value_or(0); });
}

std::vector<double> quantiles_parameter(const Request& request, std::string_view fallback) {
  // Each costs a number in every row of every stage's tables.
  constexpr std::size_t max_quantiles = 1001;
  const std::string list = request.query("quantiles").value_or(std::string(fallback));
  std::vector<double> quantiles;
  for (const std::string_view text : split_at(list, ',')) {
    const auto quantile = parse_real(text);
    if (!quantile) throw Error(ErrorKind::usage, fmt::format("quantiles must be numbers, and \"{}\" is none", text));
    quantiles.push_back(std::clamp(*quantile, 0.0, 1.0));
  }
  if (quantiles.size() > max_quantiles)
    throw Error(ErrorKind::usage, fmt::format("quantiles may list at most {} numbers", max_quantiles));
  std::ranges::sort(quantiles);
  return quantiles;
}

Window window_parameters(const Request& request, std::size_t item_count) {
  constexpr std::int64_t default_length = 20;
  return or_not_found([&] {
    const std::int64_t offset = std::max<std::int64_t>(request.query_integer("offset", 0, INT64_MIN), 0);
    const auto length = static_cast<std::size_t>(request.query_integer("length", default_length));
    const std::size_t first = std::min(static_cast<std::size_t>(offset), item_count);
    return Window{first, first + std::min(length, item_count - first)};
  });
}

}  // namespace skewscope::spark_api
