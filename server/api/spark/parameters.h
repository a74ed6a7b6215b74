// The History Server's query parameters, read as it reads them.
#pragma once

#include <vector>

#include "server/http/message.h"

namespace skewscope::spark_api {

// The values of a parameter that may repeat, such as status=running&status=failed. None means all.
class StatusFilter {
 public:
  StatusFilter() = default;
  StatusFilter(const Request& request, std::string_view parameter, std::span<const std::string_view> names);

  bool is_set() const { return wanted_ != 0; }

  template <class Status>
  bool lets_through(Status status) const {
    return !is_set() || (wanted_ >> static_cast<unsigned>(status)) % 2 == 1;
  }

 private:
  unsigned wanted_ = 0;
};

StatusFilter task_status_filter(const Request& request, std::string_view parameter);

// Anything but "true" is false.
bool flag_parameter(const Request& request, std::string_view name, bool fallback);

std::size_t choice_parameter(const Request& request, std::string_view name, std::span<const std::string_view> names);

// Sorted, and within [0, 1].
std::vector<double> quantiles_parameter(const Request& request, std::string_view fallback);

struct Window {
  std::size_t first = 0;
  std::size_t last = 0;  // one past it
};

// What `offset` and `length` select of so many items.
Window window_parameters(const Request& request, std::size_t item_count);

}  // namespace skewscope::spark_api
