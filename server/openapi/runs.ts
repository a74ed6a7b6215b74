// Getting runs in, listing them, and the flat lists for dashboards.
import { cause, outcome, report, runName, severity, state } from "./report";
import { each, epoch, flag, items, json, listOf, named, object, oneOf, orNull, paged } from "./schema";
import { real, text, told, whole, type Fields, type Operation } from "./schema";

const moment = "Milliseconds since 1970, a date, or a time with its zone";
export const scope: Fields = {
  from: told(text, moment),
  to: told(text, `${moment}; not included`),
  ...each(text, "pipeline user"),
  ...each(severity, "severity minSeverity"),
};

const sorted = (first: string, others = ""): Fields => ({
  sort: { ...oneOf(first, ...(others.match(/\w+/g) ?? [])), default: first },
  order: { ...oneOf("asc", "desc"), default: "desc" },
});

const importStatus = oneOf("queued", "running", "done", "failed");
const anImport = named("Import", {
  ...each(whole, "id bytes bytesRead"),
  name: text,
  source: oneOf("upload", "watch"),
  status: importStatus,
  applications: listOf(object({ ...runName, ...each(flag, "alreadyKnown deleted") })),
  error: orNull(text),
  refusals: listOf(object(each(text, "name message"))),
  createdEpoch: epoch,
  finishedEpoch: orNull(epoch),
});

const watch = named("Watch", {
  path: text,
  state: oneOf("scanning", "importing", "watching", "error"),
  error: orNull(text),
  lastScanEpoch: orNull(epoch),
  ...each(whole, "lastScanMs logs waiting refused"),
});

// What a run's row and its first page both say of it.
export const standing: Fields = {
  state,
  severity: told(orNull(severity), "Of its worst finding"),
  rule: told(orNull(text), "Of the finding that the verdict tells"),
  ruleSeverity: orNull(severity),
};

export const run = named("Run", {
  ...runName,
  ...each(text, "pipeline user sparkVersion verdict"),
  ...each(epoch, "startTimeEpoch endTimeEpoch"),
  ...each(whole, "durationMs recoverableMs numTasks"),
  outcome,
  ...standing,
  live: orNull(oneOf("running", "abandoned")),
  recentDurationMs: told(orNull(whole), "The median of the pipeline's ten successful runs before it"),
  cause: orNull(cause),
  coreMs: told(whole, "Each executor's cores, for as long as it lived"),
  skewMs: told(whole, "The time lost to data skew"),
  skewCoreMs: told(whole, "The cores that stood idle during that time"),
});

const owningRun: Fields = {
  ...each(text, "applicationId name pipeline user"),
  applicationAttemptId: orNull(text),
  startTimeEpoch: epoch,
};

const findingRow: Fields = {
  ...owningRun,
  ...each(text, "rule title"),
  ...each(orNull(text), "step keys hotKey fix fixTitle"),
  ...each(orNull(whole), "stageId attemptId savingMs"),
  severity,
  cause: orNull(cause),
  lostMs: whole,
};

export const point: Fields = {
  ...each(whole, "stageId attemptId durationMs largestTaskMs rows diskBytesSpilled numFailedTasks"),
  largestShare: told(real, "The largest task's share of the rows read"),
  ...each(told(real, "The largest task over the median"), "rowSkew timeSkew"),
};
const stepInRun = { ...owningRun, ...point, ...each(text, "step label"), medianTaskMs: whole };

const unevenStage = named("UnevenStage", {
  ...stepInRun,
  numTasks: whole,
  cause: orNull(cause),
  severity: orNull(severity),
  skewJoin: flag,
});

const totals = named("FleetTotals", {
  "dayEpoch?": epoch,
  ...each(text, "pipeline? user?"),
  ...each(whole, "runs failedRuns skewedRuns"),
  ...each(real, "hours recoverableHours hoursLostToSkew coreHours coreHoursLostToSkew"),
  ...each(real, "driverHours executorWaitHours queuedHours fewTasksHours tailHours wastedHours workHours"),
  ...each(told(orNull(real), "Null unless the settings give a price"), "cost costLostToSkew"),
  currency: orNull(text),
});

const rule: Fields = {
  ...each(text, "id summary"),
  enabled: flag,
  options: listOf(object({ ...each(text, "name meaning"), ...each(real, "value default") })),
};

export const runOperations: Operation[] = [
  {
    method: "post",
    path: "/imports",
    id: "upload",
    summary: "Upload a log, or an archive of logs",
    query: { name: text, backfill: told(flag, "Send no alert") },
    body: { "application/octet-stream": {} },
    status: 202,
    reply: json(anImport),
  },
  {
    path: "/imports",
    id: "listImports",
    summary: "Imports",
    ...paged(anImport, { status: importStatus, refused: told(flag, "Only those of which all or a part was refused") }),
  },
  { path: "/imports/{import}", id: "getImport", summary: "An import", reply: json(anImport) },
  { path: "/watches", id: "listWatches", summary: "The watched places", reply: items(watch) },
  { path: "~/report", id: "getReport", summary: "A run's tables, findings and fixes", reply: json(report) },
  { method: "delete", path: "~", id: "deleteRun", summary: "Delete a run", status: 204 },
  { path: "/rules", id: "listRules", summary: "The rules and their thresholds", reply: items(named("Rule", rule)) },
  {
    path: "/rules/{rule}",
    id: "getRule",
    summary: "A rule and its page",
    reply: json(named("RuleWithPage", { ...rule, page: text })),
  },
];

const runSorts = `endTimeEpoch durationMs id attemptId name user sparkVersion outcome state verdict rule cause
  severity  recoverableMs pipeline numTasks coreMs skewMs skewCoreMs`;

export const dashboardOperations: Operation[] = [
  {
    path: "/runs",
    id: "listRuns",
    summary: "Runs, with their true outcome",
    ...paged(run, {
      q: told(text, "A part of the name, id, user, verdict or rule"),
      ...scope,
      outcome,
      state,
      cause,
      rule: told(text, "Of any of its findings"),
      ...sorted("startTimeEpoch", runSorts),
    }),
  },
  {
    path: "/findings",
    id: "listFindings",
    summary: "Findings of all runs",
    ...paged(named("FindingRow", findingRow), {
      ...scope,
      rule: text,
      cause,
      ...sorted("startTimeEpoch", "lostMs savingMs severity"),
    }),
  },
  {
    path: "/stages",
    id: "listUnevenStages",
    summary: "Uneven stages of all runs",
    ...paged(unevenStage, {
      ...scope,
      cause,
      ...sorted("timeSkew", "rowSkew largestShare largestTaskMs diskBytesSpilled startTimeEpoch"),
    }),
  },
  {
    path: "/pipelines/{pipeline}/series",
    id: "getSeries",
    summary: "One step of each of a pipeline's runs",
    ...paged(named("SeriesPoint", { ...stepInRun, runDurationMs: whole }), {
      step: told(text, "The default is each run's step with the longest task"),
      ...Object.fromEntries(Object.entries(scope).filter(([name]) => name !== "pipeline")),
      ...sorted("startTimeEpoch"),
    }),
  },
  {
    path: "/fleet/totals",
    id: "getFleetTotals",
    summary: "Time and cores, used and lost",
    ...paged(totals, { ...scope, by: oneOf("none", "day", "pipeline", "user") }),
  },
  {
    path: "/fleet/fixes",
    id: "listBestFixes",
    summary: "The fixes worth most, each with its latest finding",
    ...paged(named("BestFix", { ...each(whole, "totalSavingMs findings"), ...findingRow }), scope, 10),
  },
];
