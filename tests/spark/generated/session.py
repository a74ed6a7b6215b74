"""Runs generated queries and pasted PySpark and SQL, in one Spark session that is set up for many tiny jobs."""
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from event_log import Recorder, retimed
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from tables import ROOT

MASTER = "local[2]"
# Jobs this small spend more in the optimising compiler than it gives back.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
SETTINGS = {
    "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.host": "localhost",
    "spark.log.level": "OFF", "spark.driver.memory": "2g", "spark.driver.extraJavaOptions": JAVA_OPTIONS,
    "spark.sql.session.timeZone": "UTC", "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.catalogImplementation": "in-memory", "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false", "spark.shuffle.checksum.enabled": "false", "spark.buffer.pageSize": "256k",
    "spark.sql.ui.retainedExecutions": "5", "spark.ui.retainedJobs": "20", "spark.ui.retainedStages": "20",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
# For all but the recorded run, whose plan must be an ordinary one.
QUICK = {
    "spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "2", "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN", "spark.sql.ui.explainMode": "simple",
}
# Or AQE would merge so few rows into one task.
SMALL_PARTITIONS = {"spark.sql.adaptive.advisoryPartitionSizeInBytes": "4k",
                    "spark.sql.adaptive.coalescePartitions.minPartitionSize": "1k"}
AS_JSON = "to_json(struct(*), map('ignoreNullFields', 'false'))"


@dataclass
class Result:
    columns: list = None
    rows: list = None
    error: str = None

    @classmethod
    def of(cls, columns, json_rows):
        # Fractions stay text, so that decimals keep their digits and their scale.
        return cls(columns, [list(row.values()) for row in json.loads(f"[{','.join(json_rows)}]", parse_float=str)])


def in_short(error):
    """Without the plan or the stack that follows Spark's message."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {' '.join(lines[:3 if 'Py4J' in type(error).__name__ else 1])[:400]}"


def result_of(frame):
    by_position = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
    return Result.of(frame.columns, [row[0] for row in by_position.selectExpr(AS_JSON).collect()])


class Session:
    def __init__(self, folder):
        self.folder = folder
        logging.disable()  # PySpark 4 logs each error that it raises
        event_log = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(folder),
                     "spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false"}
        self.spark = SparkSession.builder.master(MASTER).appName("generated").config(
            map=SETTINGS | event_log).getOrCreate()
        self.recorder = Recorder(self.spark, folder)
        self.set(QUICK)
        # A census ends in show(), which would run it a second time.
        type(self.spark.range(0)).show = lambda *arguments, **options: None
        # Most of a tiny job is planning, on one thread.
        self.pool = ThreadPoolExecutor(2)
        self.inputs = {}

    def stop(self):
        self.pool.shutdown()
        self.spark.stop()

    def set(self, settings):
        for name, value in settings.items():
            self.spark.conf.set(name, value)

    def unset(self, settings):
        for name in settings:
            self.spark.conf.unset(name)

    def placed(self, text):
        return text.replace(ROOT + "/", f"{self.folder}/")

    def write(self, table):
        writer = self.spark.sql(table.select()).write.mode("overwrite").option("compression", "none")
        (writer.partitionBy(table.partitioned_by) if table.partitioned_by else writer).parquet(self.placed(table.path))

    def prepare(self, query):
        """Writes the query's tables, and makes the views that pasted code may use."""
        list(self.pool.map(self.write, query.tables))
        for table in query.tables:
            for statement in table.registration():
                self.spark.sql(self.placed(statement))
        self.spark.catalog.dropTempView("shops_df")
        self.inputs = {name: self.spark.sql(self.placed(sql)) for name, sql in query.inputs.items()}
        for name, frame in self.inputs.items():
            frame.createOrReplaceTempView(name)

    def frame(self, language, code, **names):
        if language == "sql":
            return self.spark.sql(code)
        names["spark"] = self.spark
        exec(code, names)
        return names["result"]

    def record(self, query):
        """The query's event log, and a future of its result."""
        frame = self.frame(query.language, self.placed(query.text), F=F)
        settings = {"spark.sql.adaptive.enabled": str(query.adaptive).lower(), "spark.sql.shuffle.partitions": "8",
                    **(SMALL_PARTITIONS if query.adaptive else {})}
        self.unset(QUICK)
        self.set(settings)
        try:
            with self.recorder.recording() as events:
                frame.write.format("noop").mode("overwrite").save()
        finally:
            self.unset(settings)
            self.set(QUICK)
        return retimed(events, by_bytes=query.step == "aggregate"), self.pool.submit(result_of, frame)

    def paste(self, language, code):
        """A future of the code's result."""
        def run():
            try:
                return result_of(self.frame(language, code, **self.inputs))
            except Exception as error:  # pasted code can raise anything
                return Result(error=in_short(error))
        return self.pool.submit(run)
