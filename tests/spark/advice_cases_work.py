"""Jobs that do needless work: a Python function, a DataFrame that is computed again, and a loop of actions."""
from urllib.parse import parse_qs, urlparse

from advice_case import AdviceCase, paste, rows_of
from pyspark.sql import functions as F

SHOPS = 80


def visits(rows):
    def write(spark, folder):
        spark.range(0, rows, 1, 2).selectExpr(
            "id", f"id % {SHOPS} AS shop", "pmod(hash(id), 5000) AS visitor", "id % 997 AS cents",
            "concat('https://shop.example/p/', id, '?page=', id % 9, '&channel=c', id % 13, '&lang=en') AS url",
        ).write.parquet(str(folder / "visits"))
    return write


def read(spark, folder):
    return spark.read.parquet(str(folder / "visits"))


def by_channel(frame):
    return rows_of(frame.groupBy("channel").agg(F.sum("cents")))


def parse_in_python(spark, folder):
    @F.udf("string")
    def channel_of(url):
        return parse_qs(urlparse(url).query)["channel"][0]
    return by_channel(read(spark, folder).withColumn("channel", channel_of("url")))


def parse_in_sql(spark, folder, fix):
    holes = {"its input": "visits", "its column": "channel", "the same in SQL": "parse_url(url, 'QUERY', 'channel')"}
    return by_channel(paste(fix, holes, visits=read(spark, folder))["result"])


def visitors(spark, folder):
    digest = F.col("url")
    for _ in range(6):
        digest = F.sha2(digest, 512)
    return read(spark, folder).groupBy("visitor").agg(F.sum(F.crc32(digest)).alias("mark"))


def four_reports(frame):
    return [rows_of(frame.groupBy(F.col("visitor") % parts).agg(F.max("mark"))) for parts in (2, 3, 5, 7)]


def report_from_cache(spark, folder, fix):
    holes = {"the repeated DataFrame": "visitors", "the actions, on shared": "reports = four_reports(shared)"}
    return paste(fix, holes, spark=spark, visitors=visitors(spark, folder), four_reports=four_reports)["reports"]


def visits_as_json(spark, folder):
    visits(2_000_000)(spark, folder)
    read(spark, folder).write.json(str(folder / "json"))


def three_counts(frame):
    return [rows_of(frame.groupBy(F.col("visitor") % parts).count()) for parts in (2, 3, 5)]


def read_json(spark, folder):
    return spark.read.schema("visitor long").json(str(folder / "json"))


def count_from_cache(spark, folder, fix):
    holes = {"the repeated DataFrame": "visits", "the actions, on shared": "counts = three_counts(shared)"}
    return paste(fix, holes, visits=read_json(spark, folder), three_counts=three_counts)["counts"]


def infer_and_count(spark, folder):
    return rows_of(spark.read.json(str(folder / "json")).groupBy("visitor").count())


def count_with_schema(spark, folder, fix):
    return rows_of(read_json(spark, folder).groupBy("visitor").count())


def visits_as_text(spark, folder):
    visits(400_000)(spark, folder)
    read(spark, folder).select("url").write.text(str(folder / "text"))


def channels(spark, folder):
    urls = spark.sparkContext.textFile(str(folder / "text"))
    return urls.map(lambda url: parse_qs(urlparse(url).query)["channel"][0])


def three_passes(rdd):
    return [rdd.count(), rdd.max(), sorted(rdd.countByValue().items())]


def passes_from_cache(spark, folder, fix):
    holes = {"the repeated RDD": "channels", "the actions, on shared": "results = three_passes(shared)"}
    return paste(fix, holes, channels=channels(spark, folder), three_passes=three_passes)["results"]


def sum_in_a_loop(spark, folder):
    frame = read(spark, folder)
    return [(shop, frame.where(F.col("shop") == shop).agg(F.sum("cents")).first()[0]) for shop in range(SHOPS)]


def sum_at_once(spark, folder, fix):
    holes = {"the DataFrame": "visits", "the column that the loop filters on": "shop",
             "what each turn computes": "F.sum('cents')"}
    return sorted(tuple(row) for row in paste(fix, holes, visits=read(spark, folder))["rows"])


CASES = [
    AdviceCase("python-function", "python-udf", "use-built-in", parse_in_python, parse_in_sql, visits(1_500_000)),
    AdviceCase("four-reports", "repeated-work", "cache", lambda spark, folder: four_reports(visitors(spark, folder)),
               report_from_cache, visits(1_000_000)),
    AdviceCase("json-read-again", "repeated-work", "cache",
               lambda spark, folder: three_counts(read_json(spark, folder)), count_from_cache, visits_as_json),
    AdviceCase("inferred-schema", "repeated-work", "give-schema", infer_and_count, count_with_schema, visits_as_json),
    AdviceCase("three-rdd-actions", "repeated-work", "cache",
               lambda spark, folder: three_passes(channels(spark, folder)), passes_from_cache, visits_as_text),
    AdviceCase("loop-over-shops", "many-actions", "one-aggregate", sum_in_a_loop, sum_at_once, visits(200_000)),
]
