"""Skewed jobs, one or more for each kind of fix that comes with code."""
import gzip
from dataclasses import dataclass, field
from typing import Callable

from pyspark.sql import Window
from pyspark.sql import functions as F

ROWS, KEYS = 400_000, 40_000
EVEN = f"1 + pmod(hash(id), {KEYS})"
STATIC = {"spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "48"}
# The jobs move megabytes, so AQE's sizes are scaled to match.
ADAPTIVE = {
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "256KB",
    "spark.sql.adaptive.coalescePartitions.minPartitionSize": "32KB",
}
SHUFFLED = {"spark.sql.autoBroadcastJoinThreshold": "-1"}


def hot(value, percent=45):
    return f"CAST(IF(pmod(hash(id, 7), 100) < {percent}, {value}, {EVEN}) AS BIGINT)"


def trips(key, rows=ROWS, **more):
    return rows, dict(trip_id="id", rider_id=key, fare="pmod(hash(id, 3), 9000)", **more)


RIDERS = KEYS, {"rider_id": "id + 1", "city": "concat('c', id % 40)"}


def pause(frame):
    """Costs 100 microseconds a row. Sleeping lets two cores stand in for eight slots."""
    asleep = "IF(pmod(monotonically_increasing_id(), 200) = 199, reflect('java.lang.Thread', 'sleep', 20L), '')"
    return frame.withColumn("paused", F.expr(asleep))


def unchanged(frame):
    return frame


@dataclass
class Case:
    name: str
    kinds: list[str]
    conf: dict[str, str]
    tables: dict[str, tuple]
    # The part of the job that a fix replaces, from a function that reads a table.
    skewed: Callable
    # The rest of the job. Its first argument is `pause`, or in untimed runs a function that does nothing.
    rest: Callable = lambda work, frame: work(frame)
    # What a fix that gives only an input leaves for the job to do, by kind.
    then: dict[str, Callable] = field(default_factory=dict)
    # The rows that a fix leaves out on purpose, by kind.
    excluded: dict[str, str] = field(default_factory=dict)
    slots: int = 8
    files: int = 8
    prepare: Callable = unchanged


def ranked(frame, *keys):
    return frame.withColumn("place", F.row_number().over(Window.partitionBy(*keys).orderBy(F.desc("fare"), "trip_id")))


def write_gzips(folder):
    (folder / "drops").mkdir()
    for part in range(8):
        with gzip.open(folder / "drops" / f"part-{part}.csv.gz", "wt") as file:
            file.writelines(f"{part},{n * 7919 % 100003}\n" for n in range(180_000 if part == 3 else 15_000))


def read_gzips(read):
    return read.spark.read.schema("part long, n long").csv(str(read.folder / "drops"))


REPEATED = "IF(id < 420, 777, id + 1000)"
CASES = [
    Case("left-join-nulls", ["route-nulls", "broadcast", "tune-aqe", "salt"], STATIC | SHUFFLED,
         {"trips": trips(hot("NULL")), "riders": RIDERS},
         lambda read: read("trips").join(read("riders"), "rider_id", "left")),
    Case("full-join-placeholder", ["route-sentinel", "salt"], ADAPTIVE | SHUFFLED,
         {"trips": trips(hot(-1)), "accounts": (KEYS, {"account id": "id * 2 - 1", "tier": "id % 3"})},
         lambda read: read("accounts").join(read("trips"), F.col("account id") == F.col("rider_id"), "full")),
    Case("inner-join-under-aqe", ["broadcast", "tune-aqe", "salt"], ADAPTIVE | SHUFFLED,
         {"trips": trips(hot(31337)), "riders": RIDERS},
         lambda read: read("trips").join(read("riders"), "rider_id")),
    Case("exploding-join", ["salt"], STATIC | SHUFFLED,
         {"trips": trips(REPEATED, 200_000), "visits": (200_000, {"rider_id": REPEATED, "visit_id": "id"})},
         lambda read: read("trips").join(read("visits"), "rider_id")),
    Case("skewed-side-broadcast", ["swap-build-side"], STATIC,
         {"trips": trips(hot(31337)), "riders": (200_000, {"rider_id": "id + 1", "bio": "sha2(string(id), 256)"})},
         lambda read: read("trips").join(read("riders"), "rider_id")),
    Case("anti-join-lookup", ["distinct-keys"], STATIC | SHUFFLED,
         {"taps": (60_000_000, {"rider_id": hot(31337, 99)}), "riders": RIDERS},
         lambda read: read("riders").join(read("taps"), "rider_id", "left_anti"), lambda work, frame: frame, slots=2),
    Case("window-placeholder", ["rank-in-ranges", "exclude-placeholder"], STATIC, {"trips": trips(hot(0))},
         lambda read: ranked(read("trips"), "rider_id"),
         then={"exclude-placeholder": lambda frame: ranked(frame, "rider_id")},
         excluded={"exclude-placeholder": "rider_id = 0"}),
    Case("global-rank", ["rank-in-ranges"], STATIC, {"trips": trips(EVEN, 200_000)},
         lambda read: ranked(read("trips"))),
    Case("window-total", ["window-to-aggregate"], STATIC, {"trips": trips(hot(31337))},
         lambda read: read("trips").withColumn("spent", F.sum("fare").over(Window.partitionBy("rider_id")))),
    Case("repartition-by-hot-key", ["spread-repartition"], STATIC, {"trips": trips(hot(31337))},
         lambda read: read("trips").repartition(48, "rider_id")),
    Case("repartition-by-few-keys", ["spread-repartition"], STATIC, {"trips": trips("id % 2", 300_000)},
         lambda read: read("trips").repartition("rider_id")),
    Case("repartition-then-sum", ["drop-repartition"], STATIC, {"trips": trips(hot(31337))},
         lambda read: read("trips").repartition("rider_id"),
         lambda work, frame: work(frame).groupBy("rider_id").agg(F.sum("fare"), F.max("paused").alias("paused"))),
    Case("coalesce-to-one", ["more-partitions"], STATIC, {"trips": trips(EVEN, 200_000)},
         lambda read: read("trips").coalesce(1)),
    Case("one-large-gzip", ["split-input"], STATIC, {}, read_gzips, prepare=write_gzips),
]
