// Event logs of sizes that no fixture has, made up line by line.

const executors = 100;
const cores = 8;
const start = Date.UTC(2026, 0, 1);
const sqlEvents = "org.apache.spark.sql.execution.ui.";

const line = (Event, fields) => `${JSON.stringify({ Event, ...fields })}\n`;

// The same numbers on every run.
const spread = (seed) => (Math.imul(seed + 1, 2654435761) >>> 0) / 2 ** 32;

function taskLines(stageId, taskId, index, launch, rows, duration) {
  const executor = index % executors;
  const info = {
    "Task ID": taskId,
    Index: index,
    Attempt: 0,
    "Partition ID": index,
    "Launch Time": launch,
    "Executor ID": String(executor),
    Host: `worker-${executor}`,
    Locality: "PROCESS_LOCAL",
    Speculative: false,
    "Getting Result Time": 0,
    "Finish Time": launch + duration,
  };
  const stage = { "Stage ID": stageId, "Stage Attempt ID": 0 };
  const metrics = {
    "Executor Deserialize Time": 2,
    "Executor Run Time": duration - 5,
    "Executor CPU Time": (duration - 5) * 800_000,
    "Peak Execution Memory": rows * 120,
    "JVM GC Time": index % 17,
    "Memory Bytes Spilled": 0,
    "Disk Bytes Spilled": 0,
    "Shuffle Read Metrics": { "Remote Bytes Read": rows * 38, "Local Bytes Read": rows, "Total Records Read": rows },
    "Shuffle Write Metrics": { "Shuffle Bytes Written": rows * 25, "Shuffle Records Written": rows },
    "Input Metrics": { "Bytes Read": 0, "Records Read": 0 },
    "Output Metrics": { "Bytes Written": 0, "Records Written": 0 },
  };
  const end = { "Task End Reason": { Reason: "Success" }, "Task Info": info, "Task Metrics": metrics };
  return (
    line("SparkListenerTaskStart", { ...stage, "Task Info": info }) + line("SparkListenerTaskEnd", { ...stage, ...end })
  );
}

// One job of one stage. In a stage of more tasks than slots, one late task has three thousand times the rows.
function* job(id, tasks, clock) {
  const info = {
    "Stage ID": id,
    "Stage Attempt ID": 0,
    "Stage Name": `save at job.py:${id}`,
    "Number of Tasks": tasks,
  };
  const submitted = { ...info, "Submission Time": clock.now };
  yield line("SparkListenerJobStart", {
    "Job ID": id,
    "Submission Time": clock.now,
    "Stage Infos": [info],
    "Stage IDs": [id],
  });
  yield line("SparkListenerStageSubmitted", { "Stage Info": submitted });
  const freeAt = Array(Math.min(tasks, executors * cores)).fill(clock.now);
  const hot = tasks > freeAt.length ? Math.floor(tasks * 0.9) : -1;
  for (let index = 0; index < tasks; ++index) {
    const slot = index % freeAt.length;
    const rows = Math.round((index === hot ? 3000 : 0.5 + spread(clock.task)) * 20_000);
    const duration = Math.round(100 + rows / 100 + 80 * spread(rows + index));
    yield taskLines(id, clock.task++, index, freeAt[slot], rows, duration);
    if (index !== hot) freeAt[slot] += duration;
    clock.now = Math.max(clock.now, freeAt[slot] + (index === hot ? duration : 0));
  }
  yield line("SparkListenerStageCompleted", { "Stage Info": { ...submitted, "Completion Time": clock.now } });
  yield line("SparkListenerJobEnd", {
    "Job ID": id,
    "Completion Time": clock.now,
    "Job Result": { Result: "JobSucceeded" },
  });
}

function* application(name, events) {
  const clock = { now: start, task: 0 };
  yield line("SparkListenerLogStart", { "Spark Version": "4.1.2" });
  yield line("SparkListenerApplicationStart", { "App Name": name, "App ID": name, Timestamp: start, User: "bench" });
  for (let id = 0; id < executors; ++id) {
    const info = { Host: `worker-${id}`, "Total Cores": cores };
    yield line("SparkListenerExecutorAdded", { Timestamp: start, "Executor ID": String(id), "Executor Info": info });
  }
  yield* events(clock);
  yield line("SparkListenerApplicationEnd", { Timestamp: clock.now });
}

export const wideStageLog = (tasks) => application("wide-stage", (clock) => job(0, tasks, clock));

export const manyStagesLog = (stages) =>
  application("many-stages", function* (clock) {
    for (let id = 0; id < stages; ++id) yield* job(id, 2, clock);
  });

// A chain of joins, each with its own table. None of its operators is plumbing, so all of them are laid out.
export function largePlanLog(nodes) {
  const updates = [];
  const node = (nodeName, text, ...children) => {
    const accumulatorId = updates.length;
    updates.push([accumulatorId, 1000 + accumulatorId]);
    const metrics = [{ name: "number of output rows", accumulatorId, metricType: "sum" }];
    return {
      nodeName,
      simpleString: `${nodeName.replace(/^Scan/, "FileScan")}${text}`,
      children,
      metadata: {},
      metrics,
    };
  };
  const shuffled = (id, child) => node("Exchange", ` hashpartitioning(key#${id}L, 200), ENSURE_REQUIREMENTS`, child);
  const table = (id) => node("Filter", ` isnotnull(key#${id}L)`, node(`Scan parquet sales.t${id}`, `[key#${id}L]`));
  let plan = table(0);
  for (let id = 1; updates.length < nodes; ++id) {
    plan = node("SortMergeJoin", ` [key#0L], [key#${id}L], Inner`, shuffled(0, plan), shuffled(id, table(id)));
  }
  return application("large-plan", function* () {
    const query = { executionId: 0, description: "joins", sparkPlanInfo: plan, time: start };
    yield line(`${sqlEvents}SparkListenerSQLExecutionStart`, query);
    yield line(`${sqlEvents}SparkListenerDriverAccumUpdates`, { executionId: 0, accumUpdates: updates });
    yield line(`${sqlEvents}SparkListenerSQLExecutionEnd`, { executionId: 0, time: start });
  });
}
