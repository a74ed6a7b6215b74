"""Judges the fixes of a finding against the query that they rewrite."""
import re
from collections import Counter
from dataclasses import dataclass

HOLE = re.compile(r"<[a-z][a-z ]+>")
CHANGES_THE_RESULT = "exclude-placeholder"
OTHER_ROWS, OTHER_COLUMNS, FAILED = "other rows", "other columns", "failed to run"
WRONG_CENSUS, BAD_ADVICE, BAD_QUERY = "wrong census", "bad advice", "not judged"
FAULTS = [OTHER_ROWS, OTHER_COLUMNS, FAILED, WRONG_CENSUS, BAD_ADVICE, BAD_QUERY]


@dataclass
class Snippet:
    kind: str
    language: str
    code: str

    @property
    def is_fix(self):
        return self.kind not in ("census", CHANGES_THE_RESULT)


@dataclass
class Truth:
    query: object
    result: object
    entering: object  # the rows that enter the step, where a fix is to give those
    top_count: int


def snippets_of(finding):
    """The code that is meant to run as pasted."""
    fixes = [(fix["kind"], fix) for fix in finding["fixes"] if not fix.get("settings")]
    if finding.get("census"):
        fixes.append(("census", finding["census"]))
    return [Snippet(kind, snippet["language"], snippet["code"])
            for kind, fix in fixes for snippet in fix.get("snippets", []) if not HOLE.search(snippet["code"])]


def advice_faults(finding):
    fixes = finding["fixes"]
    if fixes and fixes[0]["kind"] == CHANGES_THE_RESULT:
        yield BAD_ADVICE, f"{CHANGES_THE_RESULT} changes the result, and comes first"
    for fix in fixes:
        if fix.get("savingMs") == 0:
            yield BAD_ADVICE, f"{fix['kind']} is predicted to save nothing"


def top_count_sql(query):
    keys = ", ".join(key.expression for key in query.keys)
    return f"SELECT max(n) FROM (SELECT count(*) AS n FROM orders_df o {'GROUP BY ' + keys if keys else ''})"


def numbered(columns):
    """A join can leave two columns of one name."""
    return [(name, columns[:at].count(name)) for at, name in enumerate(columns)]


def multiset(result, columns, sorts_arrays):
    places = [numbered(result.columns).index(column) for column in columns]
    rows = ([row[at] for at in places] for row in result.rows)
    if sorts_arrays:
        rows = ([sorted(value) if isinstance(value, list) else value for value in row] for row in rows)
    return Counter(map(repr, rows))


def row_faults(query, expected, names, result):
    columns = [column for column in numbered(names) if column[0] not in query.ignored]
    if not set(columns) <= set(numbered(result.columns)):
        return
    wanted, got = (multiset(each, columns, query.step == "aggregate") for each in (expected, result))
    if wanted != got:
        missing, new = wanted - got, got - wanted
        examples = "".join(f"\n  {word}: {next(iter(rows))[:300]}"
                           for word, rows in (("missing", missing), ("new", new)) if rows)
        yield OTHER_ROWS, f"of {wanted.total()} rows, {missing.total()} are missing; {new.total()} are new{examples}"


def column_faults(names, allowed, result):
    """With `allowed`, the result may hold any of those beside `names`, in any order."""
    got = result.columns
    if allowed is None:
        if got != names:
            yield OTHER_COLUMNS, f"expected {names}\n  got {got}"
    elif stray := list(Counter(got) - Counter(allowed)):
        yield OTHER_COLUMNS, f"the step has no {stray}"
    elif missing := [name for name in names if got.count(name) != 1]:
        yield OTHER_COLUMNS, f"{missing} cannot be selected from {got}"


def census_faults(truth, result):
    if "row_count" not in result.columns or not result.rows:
        yield WRONG_CENSUS, "it gives no row_count"
    elif (count := result.rows[0][result.columns.index("row_count")]) != truth.top_count:
        yield WRONG_CENSUS, f"it counts {count} rows of the commonest key, and {truth.top_count} enter the step"


def code_faults(truth, snippet, result):
    """Pairs of a fault's kind and its description."""
    query = truth.query
    if result.error is not None:
        return [(FAILED, result.error)]
    if snippet.kind == "census":
        return list(census_faults(truth, result))
    if snippet.kind == CHANGES_THE_RESULT:
        return []
    if snippet.kind == "drop-repartition" and truth.entering:
        expected, names, allowed = truth.entering, query.aggregated, query.columns
    else:
        expected, names, allowed = truth.result, truth.result.columns, query.columns if query.selects else None
    return [*column_faults(names, allowed, result), *row_faults(query, expected, names, result)]
