"""Counts a table's commonest keys for Skewscope, and salts a join from the latest count. See docs/census.md.

Copy it into a job, or ship it with `spark-submit --py-files`. It needs only PySpark.
"""
import json
import operator
import os
import urllib.parse
import urllib.request
from functools import reduce
from typing import Any, Optional

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

Json = dict[str, Any]


def _call(service: str, pipeline: str, query: Json, body: Optional[Json] = None) -> Json:
    url = f"{service}/api/v1/pipelines/{urllib.parse.quote(pipeline, safe='')}/census?{urllib.parse.urlencode(query)}"
    token = os.environ.get("SKEWSCOPE_TOKEN")
    request = urllib.request.Request(url, None if body is None else json.dumps(body, default=str).encode())
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urllib.request.urlopen(request, timeout=30) as reply:
        return json.load(reply)


def post_census(service: str, pipeline: str, table: str, rows: DataFrame, columns: list[str]) -> Json:
    """Posts the 100 commonest keys of `rows`. Their values are stored by the service."""
    counts = rows.groupBy(*columns).agg(F.count("*").alias("_rows")).cache()
    total = counts.agg(F.coalesce(F.sum("_rows"), F.lit(0))).collect()[0][0]
    top = counts.orderBy(F.desc("_rows")).limit(100).collect()
    counts.unpersist()
    return _call(service, pipeline, {}, {
        "table": table,
        "columns": columns,
        "types": [kind for _, kind in counts.dtypes[:-1]],
        "totalRows": total,
        "top": [{"key": list(row[:-1]), "rows": row[-1]} for row in top],
    })


def salted_join(service: str, pipeline: str, table: str, large: DataFrame, small: DataFrame, columns: list[str],
                how: str = "inner") -> DataFrame:
    """`large.join(small, columns, how)`, with the hot keys of the latest census spread over many tasks."""
    if how not in ("inner", "left", "left_semi", "left_anti"):
        raise ValueError(f"a {how} join would repeat the small side's unmatched rows")
    found = _call(service, pipeline, {"table": table, "columns": ",".join(columns)})["items"]
    if not found or not found[0]["hotKeys"]:
        return large.join(small, columns, how)

    def is_key(key: list[Any]) -> Column:
        return reduce(operator.and_, (F.col(name).eqNullSafe(F.lit(value)) for name, value in zip(columns, key)))

    is_hot = reduce(operator.or_, (is_key(hot["key"]) for hot in found[0]["hotKeys"]))
    salts = found[0]["saltCount"]
    # From the row itself and not from rand(), so that a retried task salts its rows as before.
    # As text, since a map cannot be hashed.
    salt = F.expr(f"pmod(hash(CAST(struct(*) AS STRING)), {salts})")
    spread = large.withColumn("_skew_salt", F.when(is_hot, salt).otherwise(0))
    copied = small.withColumn("_skew_salt", F.explode(F.sequence(F.lit(0), F.when(is_hot, salts - 1).otherwise(0))))
    return spread.join(copied, [*columns, "_skew_salt"], how).drop("_skew_salt")
