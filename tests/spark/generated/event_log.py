"""Makes a small event log for each query, as if it had run long on a cluster.

The fix code is under test, not the detection. So no task sleeps: the times in the log are rewritten to be proportional
to each task's rows, and the executor is given eight cores. Plans, rows and bytes stay as Spark recorded them.
"""
import contextlib
import json

SLOTS = 8  # no fewer than a stage's tasks, so that all start at once
TASK_MS = 50
# The skewed step is in the last stage. These costs put its loss far above the default thresholds.
LAST_STAGE_ROW_MS, OTHER_ROW_MS = 20, 0.2
ROW_BYTES = 50


class Recorder:
    """Keeps Spark's event logger off except while a query is recorded: logging costs as much as a small job."""

    def __init__(self, spark, folder):
        context = spark.sparkContext._jsc.sc()
        self.bus, self.logger = context.listenerBus(), context.eventLogger().get()
        self.file, self.offset, self.head = next(folder.glob("local-*")), 0, None
        self.bus.waitUntilEmpty()
        self.bus.removeListener(self.logger)

    @contextlib.contextmanager
    def recording(self):
        """Yields a list, which afterwards holds a whole application's events."""
        events = []
        self.bus.waitUntilEmpty()
        self.bus.addToEventLogQueue(self.logger)
        try:
            yield events
        finally:
            self.bus.waitUntilEmpty()
            self.bus.removeListener(self.logger)
            with self.file.open("rb") as log:
                log.seek(self.offset)
                recorded = [json.loads(line) for line in log]
                self.offset = log.tell()
            first = next((at for at, event in enumerate(recorded) if kind_of(event) == "SQLExecutionStart"), None)
            self.head = self.head or on_cluster(recorded[:first])
            events += self.head + recorded[first:]


def kind_of(event):
    return event["Event"].rpartition("SparkListener")[2]


def on_cluster(head):
    for event in head:
        if kind_of(event) == "ExecutorAdded":
            event["Executor Info"]["Total Cores"] = SLOTS
        elif kind_of(event) == "EnvironmentUpdate":
            event["Spark Properties"]["spark.master"] = f"local[{SLOTS}]"
            event.update({"Hadoop Properties": {}, "System Properties": {}, "Classpath Entries": {}})
    return head


def rows_of(metrics, by_bytes):
    shuffle = metrics["Shuffle Read Metrics"]
    shuffled = shuffle["Local Bytes Read"] / ROW_BYTES if by_bytes else shuffle["Total Records Read"]
    return shuffled + metrics["Input Metrics"]["Records Read"]


def set_task_time(event, start, ms):
    info, metrics = event["Task Info"], event["Task Metrics"]
    info.update({"Launch Time": start, "Finish Time": start + ms})
    metrics.update({"Executor Run Time": ms, "Executor CPU Time": ms * 10**6, "Executor Deserialize Time": 0,
                    "Executor Deserialize CPU Time": 0, "JVM GC Time": 0, "Result Serialization Time": 0})
    metrics["Shuffle Read Metrics"]["Fetch Wait Time"] = metrics["Shuffle Write Metrics"]["Shuffle Write Time"] = 0


def drop_internal_metrics(info):
    """They repeat the task metrics, with the real times."""
    info["Accumulables"] = [each for each in info["Accumulables"] if not each["Name"].startswith("internal.")]


def retimed(events, by_bytes):
    """by_bytes suits an aggregate, whose shuffled rows are whole collections."""
    last_stage = max(event["Stage ID"] for event in events if kind_of(event) == "TaskEnd")
    now = max(event.get("Timestamp", 0) for event in events)
    starts, ends = {}, {}
    for event in events:
        kind = kind_of(event)
        if kind == "StageSubmitted":
            starts[event["Stage Info"]["Stage ID"]] = event["Stage Info"]["Submission Time"] = now
        elif kind == "TaskStart":
            event["Task Info"]["Launch Time"] = starts[event["Stage ID"]]
        elif kind == "TaskEnd":
            stage = event["Stage ID"]
            row_ms = LAST_STAGE_ROW_MS if stage == last_stage else OTHER_ROW_MS
            ms = TASK_MS + round(row_ms * rows_of(event["Task Metrics"], by_bytes))
            set_task_time(event, starts[stage], ms)
            drop_internal_metrics(event["Task Info"])
            ends[stage] = max(ends.get(stage, 0), starts[stage] + ms)
        elif kind == "StageCompleted":
            info = event["Stage Info"]
            end = ends.get(info["Stage ID"], now)
            info.update({"Submission Time": starts[info["Stage ID"]], "Completion Time": end})
            drop_internal_metrics(info)
            now = max(now, end)
        else:
            event.update({name: now for name in ("Submission Time", "Completion Time", "time") if name in event})
    return events + [{"Event": "SparkListenerApplicationEnd", "Timestamp": now}]
