// One stage attempt: its cause, the charts that show it, its percentiles, its failures and its tasks.
import { AqeSizesChart } from "../charts/aqe_sizes";
import { AttemptGrid } from "../charts/attempt_grid";
import { Histogram, PartitionBars } from "../charts/bars";
import { Lanes } from "../charts/lanes";
import { Scatter } from "../charts/scatter";
import { Badge, Status } from "../components/badges";
import { Choices, Toggle } from "../components/controls";
import { DataTable } from "../components/data_table";
import { Findings } from "../components/findings";
import { Empty, Fold, Loaded, Notice, Panel } from "../components/layout";
import { isAllZero, Percentiles } from "../components/percentiles";
import { CodeBlock, Prose } from "../components/text";
import { TimeAccount } from "../components/time_account";
import type { StageView } from "../data/api";
import { useRun, useView } from "../data/source";
import { count, counted, ratio, share, stageName, time, words } from "../format";
import { queryLink, runLink, setParams, stageLink, useRoute } from "../route";
import { taskCells } from "./tables";

interface Props {
  stage: StageView;
}

// A finding that several stages share has the numbers of its worst one.
const ownFindings = (stage: StageView) => stage.findings.filter(({ stageId }) => stageId === stage.stageId);

const firstLine = (text: string) => text.split("\n", 1)[0];

function StageHeader({ stage }: Props) {
  const run = useRun();
  const open = stage.status === "ACTIVE" ? "running" : "unfinished";
  const others = { failed: stage.numFailedTasks, killed: stage.numKilledTasks, [open]: stage.numActiveTasks };
  return (
    <header class="page-header">
      <div>
        <h2>
          Stage {stageName(stage)}: <Prose text={stage.label} />{" "}
          {stage.skewJoin && (
            <Badge tone="good">
              AQE skew join: {counted(stage.skewedPartitions, "partition")} in{" "}
              {counted(stage.skewedPartitionSplits, "split")}
            </Badge>
          )}
        </h2>
        <p class="dotted">
          <Status status={stage.status} />
          {stage.durationMs !== null && <span>{time(stage.durationMs)}</span>}
          <span>
            {counted(stage.numTasks, "task")}
            {Object.entries(others).map(([state, tasks]) => tasks > 0 && `, ${count(tasks)} ${state}`)}
          </span>
          {stage.durationRatio !== null && (
            <span>
              max/median {ratio(stage.durationRatio)} ({words(stage.band).toLowerCase()})
            </span>
          )}
          {stage.jobIds.map((job) => (
            <a key={job} href={runLink(run, ["stages"], { job })}>
              job {job}
            </a>
          ))}
        </p>
        {stage.standing && (
          <p class="note">
            <Prose text={stage.standing} />
          </p>
        )}
      </div>
      <div class="actions">
        {stage.attempts.length > 1 && (
          <nav class="choices" aria-label="Attempts">
            {stage.attempts.map((attempt) => (
              <a
                key={attempt.attemptId}
                href={stageLink(run, attempt)}
                aria-current={attempt.attemptId === stage.attemptId && "page"}
              >
                Attempt {attempt.attemptId}
              </a>
            ))}
          </nav>
        )}
        {stage.queryId !== null && (
          <a class="button" href={queryLink(run, stage.queryId, { stage: stage.stageId, node: stage.planNode })}>
            Show in plan
          </a>
        )}
      </div>
    </header>
  );
}

function ScatterPanel({ stage }: Props) {
  const { params } = useRoute();
  const chosen = Number(params.plot ?? 0);
  const plot = stage.plots[chosen] ?? stage.plots[0];
  if (!plot) return null;
  const byExecutor = (params.colour ?? (stage.cause === "slow-executor" ? "executor" : "")) === "executor";
  const actions = (
    <>
      <Choices
        label="Axes"
        choices={stage.plots.map(({ x, y }, at) => [at, y.type === "milliseconds" ? x.title : y.title] as const)}
        value={chosen}
        onChange={(at) => setParams({ plot: at || null })}
      />
      {stage.executors.total > 1 && (
        <Toggle
          label="By executor"
          on={byExecutor}
          onChange={(on) => setParams({ colour: on ? "executor" : "status" })}
        />
      )}
    </>
  );
  return (
    <Panel title={`${plot.y.title} against ${plot.x.title.toLowerCase()}`} actions={actions}>
      <Scatter plot={plot} lanes={byExecutor ? stage.executors.lanes : undefined} />
    </Panel>
  );
}

function PercentilePanel({ stage }: Props) {
  const everything = useRoute().params.metrics === "all";
  const zero = stage.distributions.filter((row) => row.primary && isAllZero(row)).map((row) => row.title);
  const toggle = (
    <Toggle label="All metrics" on={everything} onChange={(on) => setParams({ metrics: on ? "all" : null })} />
  );
  if (stage.numSuccessfulTasks === 0) {
    return (
      <Panel title="Percentiles">
        <Empty title="No task has succeeded" />
      </Panel>
    );
  }
  return (
    <Panel title="Percentiles" note={`Over ${counted(stage.numSuccessfulTasks, "successful task")}.`} actions={toggle}>
      <Percentiles stage={stage} everything={everything} />
      {!everything && zero.length > 0 && <p class="note">Zero in every task: {zero.join(", ")}.</p>}
    </Panel>
  );
}

function AqePanel({ stage }: Props) {
  const { aqeSizes, aqeExplanation } = ownFindings(stage).find((finding) => finding.aqeSizes) ?? {};
  if (!aqeSizes) return null;
  return (
    <Panel title="AQE's test for skew" note="It splits a partition only if that is larger than both grey bars.">
      <AqeSizesChart sizes={aqeSizes} />
      {aqeExplanation && (
        <p>
          <Prose text={aqeExplanation} />
        </p>
      )}
    </Panel>
  );
}

function Failures({ stage: { retries } }: Props) {
  const { total, partitions, errors } = retries;
  if (total === 0) return null;
  const note =
    total > partitions.length ? `The worst ${partitions.length} of ${counted(total, "partition")}` : "Every try";
  return (
    <Panel title="Failed and killed tasks" note={`${note}, across all attempts of the stage.`}>
      <div class="columns">
        <AttemptGrid partitions={partitions} />
        <div class="errors">
          {errors.map((error, at) => (
            <Fold
              key={at}
              open={at === 0}
              summary={
                <span class="clipped">
                  <b>
                    {count(error.count)} × {error.reason}
                  </b>{" "}
                  {firstLine(error.message)}
                </span>
              }
            >
              <CodeBlock code={error.message || error.reason} label={error.reason} />
            </Fold>
          ))}
        </div>
      </div>
    </Panel>
  );
}

function TaskPanels({ stage, path }: Props & { path: string }) {
  const { total, lanes } = stage.executors;
  const culprits = ownFindings(stage).flatMap((finding) => finding.taskIds ?? []);
  const laneNote = total > lanes.length && `The ${lanes.length} with the longest or failed tasks, of ${count(total)}.`;
  return (
    <>
      <Failures stage={stage} />
      <div class="columns">
        <ScatterPanel stage={stage} />
        <Panel title={`${stage.partitions.y.title} by partition`}>
          <PartitionBars partitions={stage.partitions} />
        </Panel>
      </div>
      <PercentilePanel stage={stage} />
      <AqePanel stage={stage} />
      <div class="columns wide-first">
        <Panel title="Executors" note={laneNote}>
          <Lanes executors={stage.executors} />
        </Panel>
        <Panel title="Task durations">
          <Histogram histogram={stage.histogram} />
        </Panel>
      </div>
      <Panel title="Tasks">
        <DataTable
          path={`${path}/tasks`}
          noun="tasks"
          cells={taskCells}
          isCulprit={(row) => culprits.includes(Number(row.taskId))}
        />
      </Panel>
    </>
  );
}

function NoTasks({ stage }: Props) {
  return (
    <div class="panel">
      {stage.status === "SKIPPED" ? (
        <Empty title="This stage was skipped">An earlier stage had already written its output.</Empty>
      ) : (
        <Empty title="The log holds no task of this stage" />
      )}
    </div>
  );
}

export function StagePage({ path }: { path: string }) {
  return (
    <Loaded from={useView<StageView>(path)}>
      {(stage) => (
        <>
          <StageHeader stage={stage} />
          {stage.coverage < 1 && (
            <Notice tone="warning">
              The log holds {share(stage.coverage)} of this stage's tasks. Everything below is of those alone.
            </Notice>
          )}
          {stage.failureReason && (
            <Notice tone="critical">
              <Fold summary={<span class="two-lines">{firstLine(stage.failureReason)}</span>}>
                <CodeBlock code={stage.failureReason} label="Why the stage failed" />
              </Fold>
            </Notice>
          )}
          <Findings of={stage} place="stage" />
          <TimeAccount account={stage.timeAccount} standsAlone />
          {stage.executors.total > 0 ? <TaskPanels stage={stage} path={path} /> : <NoTasks stage={stage} />}
          <Fold class="panel" summary={<h2 class="clipped">Call site: {firstLine(stage.name)}</h2>}>
            <CodeBlock code={stage.details || stage.name} label="Call stack" />
          </Fold>
        </>
      )}
    </Loaded>
  );
}
