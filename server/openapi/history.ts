// Pipelines, comparisons, censuses and alerts.
import { finding, outcome, runName, severity, state, timeKind, timePart } from "./report";
import { point, run, scope } from "./runs";
import { each, epoch, flag, items, json, listOf, named, object, oneOf, orNull, paged } from "./schema";
import { real, text, told, whole, type Fields, type Operation } from "./schema";

const mentioned = { ...runName, outcome, startTimeEpoch: epoch, durationMs: whole };
const mention = named("RunMention", mentioned);
const changeKind = oneOf("data", "plan", "settings", "cluster");
const changes = listOf(named("Change", { kind: changeKind, text }));

const trend = named("Trend", {
  ...each(text, "name headline"),
  severity: told(orNull(severity), "Of the headline: null when all is well, and info when that cannot be told yet"),
  timeChange: told(orNull(text), "Which part of the latest run's time changed most since the last healthy one"),
  runs: listOf(
    named("TrendRun", {
      ...mentioned,
      state,
      diskBytesSpilled: whole,
      timeAccount: listOf(named("TimeShare", { kind: timeKind, ms: whole })),
      usualDurationMs: orNull(whole),
      ...each(flag, "regression skewAboveUsual"),
      lastHealthy: orNull(mention),
      changes,
    }),
  ),
  steps: listOf(
    named("TrendStep", {
      ...each(text, "key label"),
      onset: orNull(mention),
      points: told(listOf(orNull(object({ ...point, aboveUsual: flag }))), "One for each of the runs"),
    }),
  ),
});

const outlined = { ...each(text, "rule title step"), severity };
const timed = { label: text, ...each(whole, "beforeMs afterMs") };
const comparison = named("Comparison", {
  ...each(mention, "before after"),
  verdict: text,
  regression: flag,
  savedMs: whole,
  changes,
  unchanged: listOf(changeKind),
  timeChange: told(orNull(text), "Which part of the time changed most"),
  timeAccount: listOf(object({ kind: timeKind, ...timed, parts: listOf(object({ part: timePart, ...timed })) })),
  measures: listOf(
    object({
      ...each(text, "name label"),
      unit: oneOf("ms", "bytes", "count"),
      ...each(orNull(whole), "before after"),
    }),
  ),
  steps: listOf(
    object({ ...each(text, "key label"), addedMs: whole, ...each(orNull(named("Point", point)), "before after") }),
  ),
  settings: listOf(object({ key: text, ...each(orNull(text), "before after") })),
  fixedFindings: listOf(object({ ...outlined, fix: orNull(text), predictedSavingMs: orNull(whole) })),
  ...each(listOf(object(outlined)), "newFindings remainingFindings"),
});

const counted = { key: listOf({ type: ["string", "number", "boolean", "null"] }), rows: whole };
const subject = { table: text, columns: listOf(text) };
const census = named("Census", {
  ...subject,
  types: listOf(text),
  ...each(whole, "totalRows partitions saltCount"),
  takenEpoch: epoch,
  ...each(listOf(named("KeyCount", { ...counted, share: real })), "hotKeys top"),
});
const postedCensus = named("PostedCensus", {
  ...subject,
  "types?": listOf(text),
  ...each(whole, "totalRows partitions?"),
  top: listOf(object(counted)),
});
const namedKey = object({
  ...each(whole, "stageId attemptId partition"),
  ...subject,
  takenEpoch: epoch,
  ...counted,
  share: real,
});
const censusPath = "/pipelines/{pipeline}/census";
const censusQuery: Fields = { table: text, columns: told(text, "With commas between them") };

export const historyOperations: Operation[] = [
  {
    path: "/pipelines",
    id: "listPipelines",
    summary: "Pipelines, the most recently run first",
    ...paged(named("Pipeline", { name: text, ...each(whole, "runs openIncidents"), latest: run }), { q: text }),
  },
  {
    path: "/pipelines/{pipeline}",
    id: "getTrend",
    summary: "The trend of a pipeline's last runs",
    query: { limit: { ...whole, minimum: 1, maximum: 500, default: 30 } },
    reply: json(trend),
  },
  {
    path: "/compare",
    id: "compareRuns",
    summary: "Two runs side by side",
    query: each(text, "after afterAttempt before beforeAttempt"),
    requiredQuery: ["after"],
    reply: json(comparison),
  },
  {
    method: "post",
    path: censusPath,
    id: "postCensus",
    summary: "Store a count of a table's commonest keys",
    body: json(postedCensus),
    reply: json(census),
  },
  { path: censusPath, id: "listCensuses", summary: "Hot keys and salts", query: censusQuery, reply: items(census) },
  { method: "delete", path: censusPath, id: "deleteCensus", summary: "Forget one", query: censusQuery, status: 204 },
  {
    path: "~/hot-keys",
    id: "listHotKeys",
    summary: "The keys that a census names behind hot partitions",
    reply: json(named("HotKeys", { pipeline: text, items: listOf(namedKey) })),
  },
];

const incidentStatus = oneOf("firing", "resolved");
const incident = named("Incident", {
  id: whole,
  status: incidentStatus,
  resolution: orNull(oneOf("recovered", "deleted", "by-hand", "lapsed", "superseded")),
  ...each(text, "pipeline topic headline summary context advice"),
  ...each(orNull(text), "step applicationId attemptId"),
  severity,
  ...each(flag, "live acknowledged"),
  finding,
  ...each(epoch, "firstSeenEpoch lastSeenEpoch"),
  ...each(orNull(epoch), "resolvedEpoch mutedUntilEpoch"),
});

const deliveryStatus = oneOf("pending", "sent", "failed");
const delivery = named("Delivery", {
  ...each(whole, "id attempts"),
  ...each(text, "alertId destination subject"),
  incidentId: orNull(whole),
  event: oneOf("onset", "worsening", "update", "recovery", "test", "closed"),
  status: deliveryStatus,
  error: orNull(text),
  createdEpoch: epoch,
  ...each(orNull(epoch), "nextAttemptEpoch sentEpoch"),
});

const destination = named("Destination", {
  name: text,
  type: oneOf("webhook", "slack", "alertmanager", "email"),
  pipelines: listOf(text),
  minSeverity: severity,
  ...each(whole, "pending sent failed"),
  error: orNull(text),
});

const incidentSwitch = (verb: string, query: Fields = {}): Operation[] => {
  const both = { path: `/incidents/{incident}/${verb}`, reply: json(incident) };
  return [
    { ...both, method: "post", id: verb, summary: `To ${verb} an incident`, query },
    { ...both, method: "delete", id: `un${verb}`, summary: "To take that back" },
  ];
};

export const alertOperations: Operation[] = [
  {
    path: "/incidents",
    id: "listIncidents",
    summary: "Incidents, the firing first",
    ...paged(incident, { status: incidentStatus, ...scope }),
  },
  { path: "/incidents/{incident}", id: "getIncident", summary: "An incident", reply: json(incident) },
  {
    method: "post",
    path: "/incidents/{incident}/close",
    id: "closeIncident",
    summary: "Close an incident by hand",
    reply: json(incident),
  },
  ...incidentSwitch("acknowledge"),
  ...incidentSwitch("mute", { seconds: { ...whole, minimum: 1, default: 86_400 } }),
  {
    path: "/deliveries",
    id: "listDeliveries",
    summary: "Alert messages, the newest first",
    ...paged(delivery, { incident: whole, destination: text, status: deliveryStatus }),
  },
  { path: "/deliveries/{delivery}", id: "getDelivery", summary: "An alert message", reply: json(delivery) },
  { path: "/destinations", id: "listDestinations", summary: "Where alerts go", reply: items(destination) },
  {
    method: "post",
    path: "/destinations/{name}/test",
    id: "testDestination",
    summary: "Send a test message",
    status: 202,
    reply: json(delivery),
  },
];
