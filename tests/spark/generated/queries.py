"""Makes skewed queries from a seed and a number. The skewed step is each query's last, bar a choice of columns."""
import re
from dataclasses import dataclass, field
from functools import partial
from random import Random

from keys import LITERALS, key_value, literal, pick_form, quoted
from tables import orders_rows, orders_table, shops_rows, shops_table

JOIN_WORDS = {"inner": "JOIN", "left": "LEFT JOIN", "right": "RIGHT JOIN", "full": "FULL JOIN",
              "semi": "LEFT SEMI JOIN", "anti": "LEFT ANTI JOIN"}
# The sides that keep their unmatched rows. Spark can move neither a condition nor a NULL check below those.
PRESERVED = {"inner": [], "left": ["left"], "right": ["right"], "full": ["left", "right"], "semi": [], "anti": ["left"]}
ROW_FRAMES = ["UNBOUNDED PRECEDING AND CURRENT ROW", "UNBOUNDED PRECEDING AND 1 PRECEDING",
              "6 PRECEDING AND CURRENT ROW", "2 PRECEDING AND 2 FOLLOWING", "CURRENT ROW AND UNBOUNDED FOLLOWING",
              "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"]
TOTALS = ["sum(amount)", "sum(price)", "count(*)", "count(price)", "min(placed_at)", "max(amount)", "max(status)",
          "avg(amount)", "avg(price)", "sum(amount * 2)"]
# Sort keys beside those that every table has. All have ties and NULLs.
SORT_COLUMNS = {
    "due_on": "IF(id % 21 = 0, NULL, date_add(DATE '2023-01-01', pmod(hash(id, 6), 400)))",
    "score": "CASE id % 40 WHEN 0 THEN NULL WHEN 1 THEN double('NaN') ELSE pmod(hash(id, 6), 999) / 8 - 20 END",
    "Event No": "IF(id % 21 = 0, NULL, 9007199254740000 + pmod(hash(id, 6), 2000))",
    "title": "IF(id % 21 = 0, NULL, concat('t', pmod(hash(id, 6), 700)))",
}


@dataclass
class Key:
    expression: str  # with the alias `o` or `s` in a join
    path: str  # as the query writes it
    source: str  # as the table has it
    table: str


@dataclass
class Query:
    family: str
    step: str
    language: str  # sql, or pyspark that leaves `result`
    text: str
    tables: list
    inputs: dict  # SQL for the rows that enter the step, by the name of their view
    keys: list
    columns: list  # of the step
    selects: bool = False  # whether only some of them are kept
    ignored: list = field(default_factory=list)  # columns whose values may differ from run to run
    aggregated: list = field(default_factory=list)  # the columns that an aggregate reads
    join: dict = None
    number: int = 0
    adaptive: bool = False


def key_on(rows, name, form=None, alias=""):
    column, inner = quoted(rows.name_of(name)), form.field if form else ""
    expression = form.expression(alias + column) if form else alias + column
    return Key(expression, column + inner, quoted(name) + inner, rows.table.name)


def pick_language(random):
    return "sql" if random.random() < 0.7 else "pyspark"


def pick_hot(random, null_stays=True):
    return random.choices(["value", "placeholder", "null"], [5, 2, 4 if null_stays else 0])[0]


def listed(names):
    return ", ".join(map(quoted, names))


def python_select(names):
    return f".select({', '.join(repr(quoted(name)) for name in names)})" if names else ""


def further_conditions(random):
    """Conditions over both tables, over orders and over shops. They read no column of orders that holds NULLs, as
    the rows that enter the join would then depend on the NULL checks that Spark infers."""
    first, second = map(literal, random.sample(LITERALS, 2))
    choices = [
        (0.22, ["o.amount BETWEEN s.low AND s.high", "o.amount > s.low", "o.status <> s.tier",
                "o.amount + 5 < s.high", f"(o.amount < s.high OR s.tier = {first})", "abs(o.amount - s.high) <= 40"]),
        (0.08, ["o.amount > 10", f"o.status <> {first}"]),
        (0.1, ["s.high > 65", f"s.tier <> {first}", f"s.tier NOT IN ({first}, {second})", "s.low IS NOT NULL"]),
    ]
    return [[random.choice(conditions)] if random.random() < share else [] for share, conditions in choices]


def entering(rows, alias="o", conditions=()):
    return f"SELECT * FROM {rows.sql} {alias}" + (f" WHERE {' AND '.join(conditions)}" if conditions else "")


def join_query(random, database, mixes_null_safety=False):
    how = random.choices(list(JOIN_WORDS), [30, 32, 10, 10, 9, 9])[0]
    side = "left" if random.random() < (0.35 if how == "right" else 0.72) else "right"
    other_side = "right" if side == "left" else "left"
    filters_only = how in ("semi", "anti")
    using = random.random() < 0.2 and not mixes_null_safety
    form = pick_form(random, plain=using or mixes_null_safety)
    composite = random.random() < 0.25 or mixes_null_safety
    operators = ["=", "="]
    if not using and random.random() < (0.5 if composite else 0.1):
        operators = random.choice([["<=>", "="], ["<=>", "="], ["=", "<=>"], ["<=>", "<=>"]])
    hot = pick_hot(random, side in PRESERVED[how] or "coalesce" in form.read)
    if operators[0] == "<=>" and random.random() < 0.7:  # people write it because NULLs are common
        hot = "null"
    if mixes_null_safety:
        operators, hot = ["<=>", "="], "null"

    value = key_value(random, form)
    same_names = using or (form.stored == "@" and random.random() < 0.15)
    code, area = (form.name, "region") if same_names else ("code", "area")
    if using and not composite:
        area = "area"
    orders = orders_rows(random, orders_table(random, database, hot, form.name, form.stored.replace("@", value)),
                         form.name, not (filters_only and side == "left"), not using)
    shops = shops_rows(random, shops_table(random, database, hot, code, form.in_shops.replace("@", value), area),
                       code, not (filters_only and side == "right"), not using)
    keys, other_keys = [key_on(orders, form.name, form, "o.")], [key_on(shops, code, alias="s.")]
    if form.type == "string" and form.read != "@" and random.random() < 0.25:
        other_keys[0].expression = f"lower({other_keys[0].expression})"
    if composite:
        keys.append(key_on(orders, "region", alias="o."))
        other_keys.append(key_on(shops, area, alias="s."))

    on_both, on_orders, on_shops = ([], [], []) if using else further_conditions(random)
    equalities = [f" {operator} ".join(random.sample([ours.expression, theirs.expression], 2))
                  for ours, theirs, operator in zip(keys, other_keys, operators)]
    condition = " AND ".join(equalities + on_both + on_orders + on_shops)
    shared = [form.name, "region"][:len(keys)]

    (left, left_alias), (right, right_alias) = [(orders, "o"), (shops, "s")][::1 if side == "left" else -1]
    columns = left.columns + ([] if filters_only else right.columns)
    selected = []
    if random.random() < 0.25:
        unique = [name for name in columns if (left.columns + right.columns).count(name) == 1]
        ids = [name for name in ("order_id", "shop_no") if name in unique]
        selected = ids + random.sample([name for name in unique if name not in ids], 2)

    language = pick_language(random)
    if language == "pyspark":
        on = repr(shared) if using else f"F.expr({condition!r})"
        text = f"{left_alias} = {left.python}.alias({left_alias!r})\n" \
               f"{right_alias} = {right.python}.alias({right_alias!r})\n" \
               f"result = {left_alias}.join({right_alias}, {on}, {how!r}){python_select(selected)}"
    else:
        text = f"SELECT {listed(selected) or '*'}\nFROM {left.sql} {left_alias}\n"
        if filters_only and not using and right.sql[0] != "(" and not on_orders + on_shops and random.random() < 0.5:
            text += f"WHERE {'NOT ' * (how == 'anti')}EXISTS (SELECT 1 FROM {right.sql} {right_alias} " \
                    f"WHERE {condition})"
        else:
            text += f"{JOIN_WORDS[how]} {right.sql} {right_alias} "
            text += f"USING ({listed(shared)})" if using else f"ON {condition}"
    inputs = {"orders_df": entering(orders, "o", [] if side in PRESERVED[how] else on_orders),
              "shops_df": entering(shops, "s", [] if other_side in PRESERVED[how] else on_shops)}
    return Query("join", "join", language, text, [orders.table, shops.table], inputs, keys, columns, bool(selected),
                 orders.volatile, join={"type": how, "skewedSide": side, "using": using, "otherKeys": other_keys})


def keyed_orders(random, database, extra_columns=None, plain=False, may_project=True):
    """The rows and keys of a step that reads orders alone."""
    form = pick_form(random, plain)
    table = orders_table(random, database, pick_hot(random), form.name,
                         form.stored.replace("@", key_value(random, form)))
    region = table.columns.pop("region")
    table.columns.update(extra_columns or {}, region=region)
    rows = orders_rows(random, table, form.name, may_project)
    return rows, [key_on(rows, form.name, form)] + ([key_on(rows, "region")] if random.random() < 0.2 else [])


def one_table_query(family, step, language, text, rows, keys, columns, **rest):
    rest.setdefault("ignored", rows.volatile)
    return Query(family, step, language, text, [rows.table], {"orders_df": entering(rows)}, keys, columns, **rest)


def sort_item(random, expression):
    return expression + random.choice(["", "", " DESC", " DESC", " ASC NULLS LAST", " DESC NULLS FIRST"])


def window_calls(random, style, sort_column):
    """The ORDER BY clause, and each function with its frame. A result that depends on the order of ties gets none."""
    count = random.choices([1, 2, 3], [75, 18, 7])[0]
    first = random.choice([quoted(sort_column)] * 4 + ["placed_at"] * 3 + ["price", "amount", "to_date(placed_at)"])
    tied = [sort_item(random, first)] + ([sort_item(random, "status")] if random.random() < 0.2 else [])
    unique = tied + [random.choice(["order_id", "order_id DESC"])]
    totals = random.sample(TOTALS, count)
    if style == "number":
        return unique, [(call, "") for call in ["row_number()", "rank()", "lag(amount)"][:count]]
    if style == "rank":
        return tied, [(call, "") for call in random.sample(["rank()", "dense_rank()"], min(count, 2))]
    if style == "neighbour":
        calls = ["lag(amount)", "lead(placed_at)", "lag(price, 2)", "lead(amount, 1, 0)",
                 f"lag(status, 1, {literal(random.choice(LITERALS))})"]
        return unique, [(call, "") for call in random.sample(calls, count)]
    if style == "total":
        return [], [(call, random.choice([""] * 5 + ["ROWS BETWEEN " + ROW_FRAMES[-1]])) for call in totals]
    if style == "running":
        return random.choice([tied, unique]), [(call, "") for call in totals]
    if style == "rows":
        return unique, [(call, "ROWS BETWEEN " + random.choice(ROW_FRAMES)) for call in totals]
    if style == "range":
        bounds = ["5 PRECEDING AND CURRENT ROW", "1 PRECEDING AND 1 FOLLOWING", ROW_FRAMES[0], *ROW_FRAMES[-2:]]
        return [sort_item(random, "amount")], [(call, "RANGE BETWEEN " + random.choice(bounds)) for call in totals]
    return [], [("count(*)", "ROWS BETWEEN " + ROW_FRAMES[0])]


def window_query(random, database, style=None):
    style = style or random.choices(["number", "rank", "neighbour", "total", "running", "rows", "range"],
                                    [30, 14, 11, 26, 8, 8, 3])[0]
    sort_column = random.choice(list(SORT_COLUMNS))
    rows, keys = keyed_orders(random, database, {sort_column: SORT_COLUMNS[sort_column]}, style == "unordered rows")
    if random.random() < 0.15:
        keys = []
    order, calls = window_calls(random, style, sort_column)
    clauses = ["PARTITION BY " + ", ".join(key.expression for key in keys)] * bool(keys)
    clauses += ["ORDER BY " + ", ".join(order)] * bool(order)
    added = {}
    for name, (call, frame) in zip([random.choice(["v", "v", "rn", "Row No", "rank"]), "v2", "v3"], calls):
        added[name] = f"{call} OVER ({' '.join(clauses + [frame] * bool(frame))})"
        if "status" not in call and "placed_at" not in call and random.random() < 0.12:
            added[name] = random.choice(["amount - @", "@ = 1", "coalesce(@, 0)", "@ + 1"]).replace("@", added[name])

    ignored, selected = rows.volatile, []
    if style == "unordered rows":  # which row gets which count is chance
        ignored = [name for name in rows.columns if quoted(name) not in [key.path for key in keys]]
    elif random.random() < 0.2:
        selected = ["order_id", random.choice(rows.columns[1:])]
    language = pick_language(random)
    if language == "sql":
        computed = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in added.items())
        text = f"SELECT {listed(selected) or '*'}, {computed}\nFROM {rows.sql}"
    else:
        text = f"result = {rows.python}"
        text += "".join(f".withColumn({name!r}, F.expr({sql!r}))" for name, sql in added.items())
        text += python_select(selected and selected + list(added))
    return one_table_query("window", "window", language, text, rows, keys, rows.columns + list(added),
                           selects=bool(selected), ignored=ignored)


def aggregate_query(random, database):
    """Partial aggregation evens out a sum, so skew takes a collection, or a repartition before it."""
    repartitions = random.random() < 0.4
    rows, keys = keyed_orders(random, database, {"coupon": "md5(CAST(id % 2500 AS STRING))"}, may_project=False)
    calls = random.sample(TOTALS, random.randint(1 if repartitions else 0, 2))
    if not repartitions:
        calls.insert(0, random.choice(["collect_set(coupon)"] * 3 + ["collect_list(coupon)"]))
    totals = [f"{call} AS {name}" for call, name in zip(calls, ["v", "v2", "v3"])]
    groups = [key.expression + ("" if key.expression in map(quoted, rows.columns) else " AS shop_key") for key in keys]
    expressions = [key.expression for key in keys]
    language = pick_language(random)
    if language == "sql":
        source = f"(SELECT * FROM {rows.sql} DISTRIBUTE BY {', '.join(expressions)})" if repartitions else rows.sql
        text = f"SELECT {', '.join(groups + totals)}\nFROM {source}\nGROUP BY {', '.join(expressions)}"
    else:
        text = f"result = {rows.python}" + (f".repartition({python_columns(expressions)})" if repartitions else "")
        text += f".groupBy({python_columns(groups)}).agg({python_columns(totals)})"
    read = [name for name in rows.columns
            if name in re.findall(r"\w+", " ".join(calls))
            or any((key.path + ".").startswith(quoted(name) + ".") for key in keys)]
    return one_table_query("aggregate", "repartition" if repartitions else "aggregate", language, text, rows, keys,
                           rows.columns, aggregated=read)


def python_columns(expressions):
    return ", ".join(f"F.expr({expression!r})" for expression in expressions)


def layout_query(random, database):
    rows, keys = keyed_orders(random, database)
    expressions = [key.expression for key in keys]
    step = random.choices(["repartition", "coalesce", "repartition to one"], [55, 30, 15])[0]
    if step == "repartition":
        sql = f"SELECT * FROM {rows.sql} DISTRIBUTE BY {', '.join(expressions)}"
        call = f"repartition({random.choice(['', '8, '])}{python_columns(expressions)})"
    else:
        step, keys = step.split()[0], []
        sql, call = f"SELECT /*+ {step.upper()}(1) */ * FROM {rows.sql}", f"{step}(1)"
    language = "pyspark" if random.random() < 0.7 else "sql"
    text = sql if language == "sql" else f"result = {rows.python}.{call}"
    # A seeded rand() follows the partition that computes it, which a coalesce changes.
    return one_table_query("layout", step, language, text, rows, keys, rows.columns, ignored=rows.volatile + ["draw"])


def make_query(seed, number):
    random = Random(f"{seed}/{number}")
    make = random.choices([join_query, window_query, aggregate_query, layout_query], [60, 28, 6, 6])[0]
    # Chance would leave these out of some runs, and wrong code for them runs without complaint.
    if number % 50 == 15:
        make = partial(join_query, mixes_null_safety=True)
    elif number % 100 == 35:
        make = partial(window_query, style="unordered rows")
    query = make(random, f"q{number}")
    query.number, query.adaptive = number, random.random() < 0.15
    return query
