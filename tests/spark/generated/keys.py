"""The keys of generated queries: their types, how a table stores them, and the expression that reads them."""
import re
from dataclasses import dataclass

# A plan prints literals without quotes, so each of these can be taken for something else.
LITERALS = ["", "a, b", "(none)", "x)", "[", "it's", "#1", "null", "1", "n/a", " AS x", "web"]
AWKWARD_NAMES = ["shop id", "shop.id", "order", "select", "ShopID", "l", "r", "salt", "hot_rows", "_skew_salt"]


def quoted(name):
    return name if re.fullmatch(r"\w+", name) and name not in ("order", "select") else f"`{name}`"


def literal(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


ANY_LITERAL = f"array({', '.join(map(literal, LITERALS))})"

# Each type's value for the key number `n`, and its placeholders.
TYPES = {
    "int": ("n", ["-1", "0"]),
    "bigint": ("n + 5000000000", ["-1", "0"]),
    # The literals are keys too, so that code with a misread one gives other rows.
    "string": (f"IF(n BETWEEN 30 AND {29 + len(LITERALS)}, {ANY_LITERAL}[n - 30], concat('s', n))",
               ["''", "'unknown'"]),
    "date": ("date_add(DATE '2020-01-01', n)", ["DATE '1970-01-01'"]),
    "timestamp": ("timestamp_seconds(1600041600 + 86400L * n)", ["timestamp_seconds(0)"]),
    "decimal(12,2)": ("n / 4", ["0", "-1"]),
    "double": ("IF(n = 50, double('NaN'), n / 4)", ["0", "-1"]),
}
COMMON_TYPES = ["int", "int", "bigint", "bigint", "string", "string", *TYPES]
WIDENED = [("int", "bigint"), ("int", "string"), ("int", "double"), ("decimal(12,2)", "decimal(16,4)"),
           ("date", "timestamp")]


@dataclass
class Form:
    """In the templates, @ is the key's value or its column."""
    type: str
    name: str = "shop"
    stored: str = "@"
    read: str = "@"
    field: str = ""  # the path within a struct
    in_shops: str = "@"

    def expression(self, column):
        return self.read.replace("@", column + self.field)


def plain_form(random):
    if random.random() < 0.2:
        narrow, wide = random.choice(WIDENED)
        if wide != "string" and random.random() < 0.3:
            return Form(narrow, stored=f"CAST(@ AS {wide})")
        return Form(narrow, in_shops=f"CAST(@ AS {wide})")
    return Form(random.choice(COMMON_TYPES))


def nested_form(random):
    kind = random.choice(COMMON_TYPES)
    return random.choice([
        Form(kind, "buyer", "named_struct('shop', @, 'visits', id)", field=".shop"),
        Form(kind, "ctx", "named_struct('app', 'web', 'device', named_struct('id', @, 'os', id % 3))",
             field=".device.id"),
        Form(kind, "buyer", "named_struct('age', id % 60, 'home shop', @)", field=".`home shop`"),
        Form("string", "buyer", "named_struct('email', upper(@), 'visits', id)", "lower(@)", ".email"),
    ])


def computed_form(random):
    first, second = map(literal, random.sample(LITERALS, 2))
    separator = random.choice(["(", "(", ",", ", ", "[", ")", "#1", "'", "-", "|"])
    pattern = literal(re.sub(r"([(\[)|])", r"\\\1", separator))
    untidy = "IF(id % 2 = 0, concat(' ', upper(@)), @)"
    during_day = "timestamp_seconds(86400L * unix_date(@) + id % 80000)"
    kind = random.choice(COMMON_TYPES)
    split = Form("string", "label", f"concat(@, {literal(separator)}, id % 7)", f"split(@, {pattern})[0]")
    return random.choice([
        Form("date", "sold_at", during_day, "to_date(@)"),
        Form("date", "sold_at", during_day, random.choice(["to_date(@)", "CAST(@ AS DATE)"])),
        Form("timestamp", "sold_at", "timestamp_seconds(unix_seconds(@) + id % 3000)", "date_trunc('HOUR', @)"),
        Form("string", "email", untidy, "lower(trim(@))"),
        Form("string", "email", untidy, f"lower(trim(coalesce(@, {random.choice([literal(''), first])})))"),
        Form("string", read=f"coalesce(@, {first})"),
        Form("int", read="coalesce(@, -1)"),
        Form("string", "sku", "concat(100 + id % 900, @)", "substring(@, 4, 20)"),
        Form("string", read=f"concat({first}, @)", in_shops=f"concat({first}, @)"),
        Form("string", read=f"concat_ws({first}, @, 'eu')", in_shops=f"concat_ws({first}, @, 'eu')"),
        split, split,
        random.choice([Form("int", stored="@ - 1", read="@ + 1"), Form("bigint", stored="@ * 10", read="@ DIV 10"),
                       Form("int", stored="@ + 1000 * (id % 5)", read="@ % 1000"),
                       Form("int", stored="IF(id % 2 = 0, @, -(@))", read="abs(@)")]),
        Form("int", read="CAST(@ AS STRING)", in_shops="CAST(@ AS STRING)"),
        Form("bigint", stored="CAST(@ AS STRING)", read="CAST(@ AS BIGINT)"),
        random.choice([Form("string", read=f"CASE WHEN @ = {first} THEN {second} ELSE @ END"),
                       Form("int", read="CASE WHEN @ BETWEEN 1 AND 25 THEN 25 ELSE @ END")]),
        random.choice([Form("string", "label", "concat(@, '!')", "regexp_replace(@, '[^a-z0-9]', '')"),
                       Form("string", "url", "concat('/shop/', @, '/', id)",
                            r"regexp_extract(@, '^/shop/(\\w*)/', 1)")]),
        Form("string", "payload", "to_json(named_struct('shop', @, 'n', id))", "get_json_object(@, '$.shop')"),
        random.choice([Form(kind, "attributes", "map('shop', @)", "@['shop']"),
                       Form(kind, "attributes", f"map({first}, @)", f"@[{first}]")]),
        Form(kind, "visited", "array(@, NULL)", random.choice(["@[0]", "element_at(@, 1)"])),
    ])


def pick_form(random, plain=False):
    make = plain_form if plain else random.choices([plain_form, computed_form, nested_form], [52, 36, 12])[0]
    form = make(random)
    if random.random() < 0.15:
        form.name = random.choice(AWKWARD_NAMES)
    return form


def key_value(random, form):
    """SQL for the key of number `n`, where 0 is the placeholder."""
    value, placeholders = TYPES[form.type]
    return f"CAST(IF(n = 0, {random.choice(placeholders)}, {value}) AS {form.type})"
