// Follows a column's id down the plan: through Spark's temporaries to the user's own names, and on to its table.
// Each function takes the node whose output the expression is over.
#pragma once

#include <string>
#include <vector>

#include "analyzer/diagnosis/plan/steps.h"

namespace skewscope {

// With Spark's temporaries, such as _w0 and _extract_id, replaced by what they stand for, and with each column's type.
// A temporary whose definition the log has lost becomes an unknown node.
Expr as_written(const PlanIndex& plan, NodeId below, const Expr& expression);

// With every alias replaced too, as far down as the scans, whose columns then have their `scan` set.
Expr as_read(const PlanIndex& plan, NodeId below, const Expr& expression);

// Whether Spark made this column up, so that no DataFrame of the user's has it.
bool is_temporary(const PlanIndex& plan, NodeId below, const Expression& column);

// Whether the column comes from this node or one under it.
bool provides(const PlanIndex& plan, NodeId node, const Expression& column);

// The columns that a node gives. Where the list is not whole, there are others too.
Outputs outputs_of(const PlanIndex& plan, NodeId node);

// "customer_id", "ctx.device.id": the columns and fields in the keys, as the user names them.
std::vector<std::string> key_paths(const PlanIndex& plan, NodeId below, const Keys& keys);
// Of the node's own keys, and for a join of both its sides.
std::vector<std::string> key_paths(const PlanIndex& plan, NodeId node);

// The name of the table that the keys come from; failing that, of the one that gives most of the rows.
std::string table_of(const PlanIndex& plan, NodeId below, const Keys& keys = {});

// False where a filter or a coalesce rules NULL out.
bool may_be_null(const PlanIndex& plan, NodeId below, const Expr& key);

// Whether computing the node twice gives the same rows, as far as its plan shows.
bool is_repeatable(const PlanIndex& plan, NodeId node);

// Whether the text calls a function that gives another value each time.
bool calls_volatile_function(std::string_view text);

}  // namespace skewscope
