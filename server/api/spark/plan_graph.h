// A plan as Spark's SQL tab draws it: without the nodes that only wrap another, and with what is reused drawn once.
#pragma once

#include "analyzer/model/query.h"

namespace skewscope::spark_api {

struct PlanGraph {
  struct Vertex {
    NodeId node = no_node;
    std::optional<std::int64_t> codegen_id;  // of the WholeStageCodegen that it is part of
  };
  // From the child to its parent, by position in vertices.
  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
  };

  std::vector<Vertex> vertices;  // a vertex's position is Spark's nodeId
  std::vector<Edge> edges;
};

PlanGraph graph_of(const Plan& plan);

}  // namespace skewscope::spark_api
