// Some of a plan's accumulator ids. Spark numbers them one after another, so nearly all fit in a small bitmap.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <vector>

#include "analyzer/model/query.h"

namespace skewscope {

class AccumulatorSet {
 public:
  // Empty, and quick for the ids around this plan's.
  explicit AccumulatorSet(const Plan& plan) {
    constexpr std::size_t bits_for_a_metric = 64;
    std::size_t metrics = 0;
    for (const PlanNode& node : plan.nodes) {
      metrics += node.metrics.size();
      if (!node.metrics.empty()) middle_ = static_cast<std::uint64_t>(node.metrics.front().accumulator_id);
    }
    near_.resize(metrics * bits_for_a_metric);
  }

  void insert(std::int64_t id) {
    if (place_of(id) < near_.size()) near_[place_of(id)] = true;
    else far_.insert(id);
  }

  bool contains(std::int64_t id) const { return place_of(id) < near_.size() ? near_[place_of(id)] : far_.contains(id); }

 private:
  std::size_t place_of(std::int64_t id) const { return static_cast<std::uint64_t>(id) - middle_ + (near_.size() / 2); }

  std::uint64_t middle_ = 0;
  std::vector<bool> near_;
  boost::unordered_flat_set<std::int64_t> far_;
};

}  // namespace skewscope
