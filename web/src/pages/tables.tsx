// The tabs that are one table each, with the links between them.
import { Badge, CauseBadge, RatioBadge, Status } from "../components/badges";
import { Toggle } from "../components/controls";
import { Clipped, DataTable, type CellDrawers, type Row } from "../components/data_table";
import { Panel } from "../components/layout";
import { plain } from "../components/text";
import type { RunKey, Severity } from "../data/api";
import { useRun } from "../data/source";
import { count, share, stageName, words } from "../format";
import { queryLink, runLink, setParams, stageLink, useRoute, type Params } from "../route";

const linked = (href: string, text: string) => (
  <a href={href}>
    <Clipped text={text || "(no description)"} />
  </a>
);

const queryCell = (run: RunKey) => (row: Row) => linked(queryLink(run, Number(row.queryId)), String(row.queryId));

const tasksCell = (row: Row) => (
  <>
    {Number(row.numFailedTasks) > 0 && <Badge tone="critical">{count(Number(row.numFailedTasks))} failed</Badge>}{" "}
    {Number(row.coverage) < 1 && <Badge tone="warning">{share(Number(row.coverage))} logged</Badge>}{" "}
    {count(Number(row.numTasks))}
  </>
);

export function JobsPage() {
  const run = useRun();
  const cells: CellDrawers = {
    description: (row) => linked(runLink(run, ["stages"], { job: Number(row.jobId) }), String(row.description)),
    queryId: queryCell(run),
  };
  return (
    <Panel title="Jobs">
      <DataTable path="jobs" noun="jobs" cells={cells} />
    </Panel>
  );
}

export function StageTable({ filter }: { filter: Params }) {
  const run = useRun();
  const keyOf = (row: Row) => ({ stageId: Number(row.stageId), attemptId: Number(row.attemptId) });
  const cells: CellDrawers = {
    stageId: (row) => stageName(keyOf(row)),
    label: (row) => (
      <span class="beside">
        {linked(stageLink(run, keyOf(row)), plain(String(row.label)))}
        {row.skewJoin === 1 && <Badge tone="good">Skew join</Badge>}
      </span>
    ),
    numTasks: tasksCell,
    durationRatio: (row) => <RatioBadge value={Number(row.durationRatio)} band={String(row.band)} />,
    cause: (row) => <CauseBadge cause={String(row.cause)} />,
    queryId: queryCell(run),
  };
  const withSkipped = useRoute().params.skipped === "show";
  return (
    <DataTable path="stages" noun="stages" cells={cells} filter={{ ...filter, skipped: withSkipped ? null : "0" }}>
      <Toggle
        label="Skipped stages"
        on={withSkipped}
        onChange={(on) => setParams({ skipped: on ? "show" : null, offset: null })}
      />
    </DataTable>
  );
}

export function StagesPage() {
  const run = useRun();
  const { job } = useRoute().params;
  return (
    <Panel
      title={job ? `Stages of job ${job}` : "Stages"}
      note="Max/median is of task durations: under 3 is ordinary. A higher ratio is worth fixing only where a finding says so."
      actions={job && <a href={runLink(run, ["stages"])}>Show all stages</a>}
    >
      <StageTable filter={{ jobIds: job }} />
    </Panel>
  );
}

export function ExecutorsPage() {
  return (
    <Panel title="Executors">
      <DataTable path="executors" noun="executors" cells={{ numTasks: tasksCell }} />
    </Panel>
  );
}

export function QueriesPage() {
  const run = useRun();
  const cells: CellDrawers = {
    description: (row) => (
      <span class="beside">
        {linked(queryLink(run, Number(row.queryId)), String(row.description))}
        {row.aqe && <Badge tone="good">Skew join</Badge>}
      </span>
    ),
    rule: (row) => <Badge tone={row.severity as Severity}>{words(String(row.rule))}</Badge>,
  };
  return (
    <Panel title="Queries">
      <DataTable path="queries" noun="SQL queries" cells={cells} />
    </Panel>
  );
}

export const taskCells: CellDrawers = {
  status: (row) => (
    <span class="beside">
      <Status status={String(row.status)} />
      {row.speculative === 1 && <Badge tone="plain">speculative</Badge>}
      {Number(row.attempt) > 0 && <Badge tone="plain">try {Number(row.attempt) + 1}</Badge>}
    </span>
  ),
  executorId: (row) => <span title={`${String(row.host)}, ${String(row.locality)}`}>{row.executorId}</span>,
};
