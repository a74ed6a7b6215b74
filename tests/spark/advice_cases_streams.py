"""Joins that multiply rows, and a stream that spends its time on the partitions of its state."""
import tempfile

from advice_case import AdviceCase, paste, rows_of
from pyspark.sql import functions as F

ITEMS, WEEKS = 200, 800


def writer(spark, folder):
    def write(name, rows, *columns):
        spark.range(0, rows, 1, 2).selectExpr(*columns).write.parquet(str(folder / name))
    return write


def write_offers(spark, folder):
    write = writer(spark, folder)
    write("views", 600_000, "id % 1000 AS shop", "id AS visitor")
    write("offers", 9000, "id % 1000 AS shop", "id AS offer")


def score(pairs):
    mark = F.crc32(F.sha2(F.sha2(F.concat_ws("-", "visitor", "offer"), 512), 512))
    return rows_of(pairs.groupBy(F.col("offer") % 7).agg(F.sum(mark)))


def score_in_one_task(spark, folder):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
    spark.conf.set("spark.sql.adaptive.coalescePartitions.parallelismFirst", "false")
    views, offers = (spark.read.parquet(str(folder / name)) for name in ("views", "offers"))
    return score(views.join(offers, "shop"))


def score_spread(spark, folder, fix):
    return score(paste(fix, {}, spark=spark)["result"])


def write_shop(spark, folder):
    write = writer(spark, folder)
    write("sales", 200_000, f"id % {ITEMS} AS item", f"pmod(hash(id), {WEEKS}) AS sold_week")
    write("stock", ITEMS * WEEKS, f"id % {ITEMS} AS item", f"id DIV {ITEMS} AS day", "id AS held")
    write("days", WEEKS, "id AS day", f"{WEEKS} - 1 - id AS week")


def shop(spark, folder):
    return (spark.read.parquet(str(folder / name)) for name in ("sales", "stock", "days"))


def held_when_sold(joined):
    return rows_of(joined.where("sold_week = week").groupBy("item").agg(F.sum("held")))


def match_weeks_last(spark, folder):
    sales, stock, days = shop(spark, folder)
    return held_when_sold(sales.join(stock, "item").join(days, "day"))


def match_weeks_first(spark, folder, fix):
    """This fix has no code, so it is followed as a reader would: the stock gets its week before it meets the sales."""
    assert "sold_week" in fix["title"]
    sales, stock, days = shop(spark, folder)
    return held_when_sold(sales.join(stock.join(days, "day"), "item"))


def write_clicks(spark, folder):
    writer(spark, folder)("clicks", 2000, "id % 50 AS ad")


def count_clicks(spark, folder, fix=None):
    clicks = spark.readStream.schema("ad long").option("maxFilesPerTrigger", 1).parquet(str(folder / "clicks"))
    (clicks.groupBy("ad").count().writeStream.queryName("counts").format("memory").outputMode("complete")
     .option("checkpointLocation", tempfile.mkdtemp(dir=folder)).trigger(availableNow=True).start().awaitTermination())
    return rows_of(spark.table("counts"))


CASES = [
    AdviceCase("pairs-in-one-task", "join-fan-out", "spread-join", score_in_one_task, score_spread, write_offers),
    AdviceCase("weeks-matched-last", "join-fan-out", "narrow-first", match_weeks_last, match_weeks_first, write_shop),
    AdviceCase("state-in-200-partitions", "stream-lag", "fewer-state-partitions", count_clicks, count_clicks,
               write_clicks),
]
