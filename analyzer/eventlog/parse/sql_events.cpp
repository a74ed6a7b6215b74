// Events about SQL executions, and their plan trees.
#include <xxhash.h>

#include <boost/unordered/unordered_flat_map.hpp>

#include "analyzer/eventlog/parse/event_readers.h"

namespace skewscope {
namespace {

using json::Key;
using json::Value;

std::string_view bare_token(const Value& value) {
  const std::string_view token = value.token();
  return token.back() == '"' ? token : token.substr(0, token.rfind('"') + 1);
}

// Walks the tree with a stack of its own, since a plan can be thousands of levels deep.
class PlanReader {
 public:
  [[gnu::flatten]] Plan read(Value& root) && {
    Value cursor = root;
    open_node(cursor, no_node);
    while (!open_.empty()) {
      if (open_.back().in_children) next_child(cursor);
      else next_field(cursor);
    }
    root = cursor;
    return std::move(plan_);
  }

 private:
  struct OpenNode {
    NodeId id = no_node;
    json::Fields fields;
    json::Elements children;
    bool has_field = false;  // whether its first has been reached
    bool has_child = false;
    bool in_children = false;
  };

  void open_node(const Value& value, NodeId parent) {
    if (value.first_byte() != '{') return;
    // No real plan comes near this, and an empty object costs far more here than in the log.
    constexpr NodeId max_nodes = 2'000'000;
    const NodeId id = plan_.size();
    if (id == max_nodes) json::throw_malformed();
    plan_.nodes.emplace_back().parent = parent;
    if (parent != no_node) plan_.nodes[static_cast<std::size_t>(parent)].children.push_back(id);
    open_.push_back({.id = id});
  }

  void next_child(Value& value) {
    OpenNode& open = open_.back();
    open.in_children = open.has_child = open.has_child ? open.children.next(value) : open.children.first(value);
    if (open.in_children) open_node(value, open.id);
  }

  void next_field(Value& value) {
    OpenNode& open = open_.back();
    open.has_field = open.has_field ? open.fields.next(value) : open.fields.first(value);
    if (!open.has_field) return open_.pop_back();
    const Key key = open.fields.read_key(value);
    PlanNode& node = plan_.nodes[static_cast<std::size_t>(open.id)];
    if (key == "nodeName") {
      node.name = json::text(value);
    } else if (key == "simpleString") {
      node.text = json::text(value);
    } else if (key == "metadata") {
      node.metadata = json::settings(value);
    } else if (key == "metrics") {
      // Gathered apart, so that the node's list is allocated once.
      metrics_.clear();
      json::each_element(value, [&](Value& metric) { read_metric(metric); });
      node.metrics = metrics_;
    } else if (key == "children") {
      open.in_children = true;
    }
  }

  void read_metric(Value& object) {
    std::optional<std::int64_t> id;
    // A plan repeats a few kinds thousands of times, so their texts are compared as they stand, and decoded once.
    Value name = object;
    Value type = object;
    json::each_field(object, [&](Key key, Value& value) {
      if (key == "name") name = value;
      else if (key == "accumulatorId") id = json::integer(value);
      else if (key == "metricType") type = value;
    });
    if (!id) return;
    const auto [known, is_new] =
        kinds_.try_emplace({bare_token(name), bare_token(type)}, static_cast<std::uint32_t>(plan_.metric_kinds.size()));
    if (is_new) plan_.metric_kinds.push_back({std::string(json::text(name)), std::string(json::text(type))});
    metrics_.push_back({*id, known->second});
  }

  using KindKey = std::pair<std::string_view, std::string_view>;
  struct HashOfName {
    std::size_t operator()(const KindKey& kind) const { return XXH3_64bits(kind.first.data(), kind.first.size()); }
  };

  Plan plan_;
  std::vector<OpenNode> open_;
  std::vector<PlanMetric> metrics_;
  boost::unordered_flat_map<KindKey, std::uint32_t, HashOfName> kinds_;
};

// Reads the execution id, which every SQL event must have, and passes the other fields on.
template <class Visit>
std::int64_t read_query_fields(const json::Value& line, const Visit& visit) {
  std::optional<std::int64_t> id;
  json::each_event_field(line, [&](Key key, Value& value) {
    if (key == "executionId") id = json::integer(value);
    else visit(key, value);
  });
  return json::required(id);
}

void read_plan_field(Key key, Value& value, event::PlanUpdate& update) {
  if (key == "physicalPlanDescription") update.plan_text = json::text(value);
  else if (key == "sparkPlanInfo") update.plan = PlanReader().read(value);
}

}  // namespace

void read_event(const json::Value& line, event::QueryStart& query) {
  query.first_plan.query_id = read_query_fields(line, [&](Key key, Value& value) {
    if (key == "rootExecutionId") query.root_id = json::integer(value);
    else if (key == "description") query.description = json::text(value);
    else if (key == "details") query.details = json::text(value);
    else if (key == "time") query.time_ms = json::timestamp(value).value_or(0);
    else if (key == "modifiedConfigs") query.settings = json::settings(value);
    else read_plan_field(key, value, query.first_plan);
  });
}

void read_event(const json::Value& line, event::PlanUpdate& update) {
  update.query_id = read_query_fields(line, [&](Key key, Value& value) { read_plan_field(key, value, update); });
}

void read_event(const json::Value& line, event::QueryEnd& query) {
  query.query_id = read_query_fields(line, [&](Key key, Value& value) {
    if (key == "time") query.time_ms = json::timestamp(value).value_or(0);
    else if (key == "errorMessage") query.error = json::text(value);
  });
}

void read_event(const json::Value& line, event::DriverUpdates& driver) {
  const auto read_pair = [&](Value& pair) {
    std::vector<std::optional<std::int64_t>> numbers;
    json::each_element(pair, [&](Value& number) { numbers.push_back(json::integer(number)); });
    if (numbers.size() != 2) return;
    const auto id = numbers.front();
    const auto value = numbers.back();
    if (id && value) driver.updates.push_back({*id, *value});
  };
  driver.query_id = read_query_fields(line, [&](Key key, Value& value) {
    if (key == "accumUpdates") json::each_element(value, read_pair);
  });
}

}  // namespace skewscope
