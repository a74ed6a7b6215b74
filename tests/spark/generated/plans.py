"""Saves a query's plan with what is known to be true of it, so that its reading can be tested without Spark."""
import json
from dataclasses import asdict

from tables import ROOT


def tree_of(node):
    return {"nodeName": node["nodeName"], "simpleString": node["simpleString"], "metadata": node["metadata"],
            "children": [tree_of(child) for child in node["children"]]}


def plan_line(query, version, events, verified, folder):
    """`verified` holds the snippets that ran without a fault."""
    final_plan = [event["sparkPlanInfo"] for event in events if "sparkPlanInfo" in event][-1]
    record = {
        "number": query.number, "spark": version, "language": query.language, "text": query.text,
        "step": query.step, "table": "orders", "keys": query.keys, "join": query.join,
        "verifiedSql": {snippet.kind: snippet.code for snippet in verified if snippet.language == "sql"},
        "plan": tree_of(final_plan),
    }
    return json.dumps(record, default=asdict, separators=(",", ":")).replace(str(folder), ROOT) + "\n"
