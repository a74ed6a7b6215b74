"""The tables of a generated query, and the steps between them and the skewed one."""
from dataclasses import dataclass, field

from keys import ANY_LITERAL, AWKWARD_NAMES, LITERALS, literal, quoted

ROOT = "/data"  # stands for the folder of a run
HOT_NUMBERS = {"value": "777", "placeholder": "0", "null": "CAST(NULL AS INT)"}
REGION = "IF(n BETWEEN 1 AND 500, array('EU', 'US', 'APAC')[n % 3], 'EU')"


@dataclass
class Table:
    name: str
    database: str
    rows: int
    files: int
    number: str  # SQL over `id` for the key number `n`
    columns: dict  # SQL over `id` and `n`
    in_catalog: bool = False
    partitioned_by: str = ""

    @property
    def path(self):
        return f"{ROOT}/{self.database}/{self.name}"

    def select(self):
        columns = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in self.columns.items())
        return f"SELECT {columns} FROM (SELECT id, CAST({self.number} AS INT) AS n " \
               f"FROM range(0, {self.rows}, 1, {self.files}))"

    def registration(self):
        """The statements that put the written files in the catalog."""
        if not self.in_catalog:
            return []
        name = f"{self.database}.{self.name}"
        return [f"CREATE DATABASE IF NOT EXISTS {self.database}",
                f"CREATE TABLE IF NOT EXISTS {name} USING parquet LOCATION '{self.path}'",
                *([f"MSCK REPAIR TABLE {name}"] if self.partitioned_by else [])]


def add_extras(random, columns, stem):
    if random.random() < 0.2:
        columns["tags" if stem == "o" else "hours"] = "map('a', id, 'b', id % 3)"
    if random.random() < 0.15:
        columns["items" if stem == "o" else "phones"] = "array(id, id % 5)"
    if random.random() < 0.25:
        for name in random.sample(AWKWARD_NAMES, 2):
            columns.setdefault(name, "id % 13")
    if random.random() < (0.12 if stem == "o" else 0.05):
        columns.update({f"{stem}_extra_{at}": f"CAST(id % {at + 2} AS INT)" for at in range(24)})


def orders_table(random, database, hot, key_name, key_sql):
    """Keys 1 to 200, some NULLs, and two rows in three with the hot key."""
    columns = {
        "order_id": "id",
        key_name: key_sql,
        "amount": "pmod(hash(id, 1), 100)",
        "status": f"{ANY_LITERAL}[pmod(hash(id, 2), {len(LITERALS)})]",
        "placed_at": "IF(id % 19 = 0, NULL, timestamp_seconds(1700000000 + 3600 * pmod(hash(id, 3), 900)))",
        "price": "CAST(IF(id % 23 = 0, NULL, pmod(hash(id, 4), 2000) / 4 - 50) AS DECIMAL(9,2))",
    }
    add_extras(random, columns, "o")
    # Last, where Spark puts a partition column.
    columns["region"] = f"IF(id % 17 = 0, NULL, {REGION})"
    number = f"CASE WHEN pmod(hash(id, 5), 3) > 0 THEN {HOT_NUMBERS[hot]} WHEN id % 29 > 0 " \
             "THEN 1 + pmod(hash(id), 200) END"
    return Table("orders", database, 3000, 2, number, columns, random.random() < 0.35,
                 "region" if random.random() < 0.15 else "")


def shops_table(random, database, hot, key_name, key_sql, region_name):
    """Keys 21 to 240, of which 30 come twice; two NULLs; and the hot key up to twice."""
    columns = {
        "shop_no": "id",
        key_name: key_sql,
        "tier": f"IF(id % 7 = 3, NULL, {ANY_LITERAL}[CAST(id % {len(LITERALS)} AS INT)])",
        "low": "IF(id % 31 = 0, NULL, CAST(id % 30 AS INT))",
        "high": "CAST(60 + id % 40 AS INT)",
        region_name: f"IF(id % 11 = 8, NULL, {REGION})",
    }
    add_extras(random, columns, "s")
    number = f"CASE WHEN id < 220 THEN 21 + id WHEN id < 250 THEN 21 + 5 * (id - 220) WHEN id >= 252 " \
             f"THEN {HOT_NUMBERS[hot]} END"
    matches = 0 if hot == "null" else random.choice([0, 1, 1, 1, 2])
    return Table("shops", database, 252 + matches, 1, number, columns, random.random() < 0.35)


@dataclass
class Rows:
    """A table and the steps applied to it, in SQL and with the DataFrame API."""
    table: Table
    sql: str  # what follows FROM
    python: str
    columns: list
    renamed: dict = field(default_factory=dict)
    volatile: list = field(default_factory=list)  # columns that differ each time they are computed

    @classmethod
    def of(cls, table):
        name = f"{table.database}.{table.name}"
        if table.in_catalog:
            return cls(table, name, f"spark.table({name!r})", list(table.columns))
        return cls(table, f"parquet.`{table.path}`", f"spark.read.parquet({table.path!r})", list(table.columns))

    def name_of(self, column):
        return self.renamed.get(column, column)

    def where(self, condition):
        self.sql = f"(SELECT * FROM {self.sql} WHERE {condition})"
        self.python += f".where({condition!r})"

    def add(self, name, expression):
        self.sql = f"(SELECT *, {expression} AS {quoted(name)} FROM {self.sql})"
        self.python += f".withColumn({name!r}, F.expr({expression!r}))"
        self.columns.append(name)

    def rename(self, old, new):
        listed = ", ".join(quoted(name) + (f" AS {quoted(new)}" if name == old else "") for name in self.columns)
        self.sql = f"(SELECT {listed} FROM {self.sql})"
        self.python += f".withColumnRenamed({old!r}, {new!r})"
        self.columns[self.columns.index(old)] = self.renamed[old] = new

    def repartition(self, count):
        self.sql = f"(SELECT /*+ REPARTITION({count}) */ * FROM {self.sql})"
        self.python += f".repartition({count})"


def orders_rows(random, table, key_name, may_project=True, may_rename=True):
    """may_project is false where Spark would move the step under a projection, or merge the two."""
    rows = Rows.of(table)
    if random.random() < 0.3:
        rows.where(random.choice([
            "amount >= 10", f"status <> {literal(random.choice(LITERALS))}", "region IN ('EU', 'US')",
            "placed_at >= TIMESTAMP '2023-11-17 00:00:00'", "price IS NOT NULL AND amount < 95", "region = 'EU'"]))
    if may_project and random.random() < 0.15:
        rows.add(*random.choice([("total", "price * amount"), ("is_large", "amount > 50"),
                                 ("placed_on", "to_date(placed_at)"), ("source", "'web, app'")]))
    if may_project and random.random() < 0.08:
        if random.random() < 0.5:
            rows.add("draw", "rand(7)")
        else:
            rows.add("trace", "uuid()")
            rows.volatile.append("trace")
    if may_project and may_rename and random.random() < 0.12:
        rows.rename(key_name, random.choice(["seller", "Seller Key"]))
    if random.random() < 0.1:
        if may_project and random.random() < 0.4:
            rows.repartition(3)
        else:
            rows.add("copies", "count(*) OVER (PARTITION BY order_id)")
    return rows


def shops_rows(random, table, key_name, may_project=True, may_rename=True):
    rows = Rows.of(table)
    if random.random() < 0.15:
        rows.where(random.choice(["high > 63", f"tier <> {literal(random.choice(LITERALS))}"]))
    if may_project and random.random() < 0.08:
        rows.add("span", "high - low")
    if may_project and may_rename and random.random() < 0.08:
        rows.rename(key_name, "shop_key")
    return rows
