// A run's first screen: why it was slow and what to do, then where its time went.
import { Meters } from "../charts/bars";
import { StreamPanel } from "../charts/batches";
import { TimelineChart, type Zoom } from "../charts/timeline";
import { Badge, NotReported } from "../components/badges";
import { Findings } from "../components/findings";
import { Icon } from "../components/icon";
import { Empty, Fold, Headline, Loaded, Panel, Stat } from "../components/layout";
import { CodeBlock, Prose } from "../components/text";
import { Spenders, TimeAccount } from "../components/time_account";
import type { Overview, Timeline } from "../data/api";
import { useRun, useSource, useView } from "../data/source";
import { bytes, capitalised, coreHours, count, counted, money, share, time, words } from "../format";
import { link, runLink, setParams, stageLink, useRoute } from "../route";

interface Props {
  overview: Overview;
}

const isCalm = ({ severity, state }: Overview) => state !== "failed" && (severity ?? "info") === "info";

function toneOf(overview: Overview) {
  if (overview.state === "failed") return "critical";
  if (!isCalm(overview)) return overview.severity ?? "info";
  if (overview.state === "abandoned") return "warning";
  return overview.state === "succeeded" && overview.unexplainedMs === 0 ? "good" : "info";
}

function SplitJoins({ overview: { splitJoins } }: Props) {
  const run = useRun();
  if (!splitJoins) return null;
  const isOne = splitJoins.numStages === 1;
  return (
    <p class="split-joins">
      <Badge tone="good">Skew join</Badge> <Prose text={splitJoins.text} />{" "}
      <a href={isOne ? stageLink(run, splitJoins) : runLink(run, ["stages"], { q: "skew join" })}>
        {isOne ? "Open the stage" : "List the stages"}
      </a>
    </p>
  );
}

function Verdict({ overview }: Props) {
  const { durationMs, recoverableMs, counts, totals } = overview;
  const { cost, currency } = overview;
  const size = (value: number | null) => (value === null ? <NotReported /> : bytes(value));
  return (
    <Headline tone={toneOf(overview)} text={overview.verdict}>
      <dl class="stats">
        <Stat label="Duration">{time(durationMs)}</Stat>
        {recoverableMs > 0 && (
          <Stat label="Recoverable (estimate)" note={share(recoverableMs / durationMs)} tone="critical">
            {time(recoverableMs)}
          </Stat>
        )}
        {overview.coreHours > 0 && (
          <Stat label="Core-hours" note={`${share(overview.usedCoreHours / overview.coreHours)} used`}>
            {coreHours(overview.coreHours)}
          </Stat>
        )}
        {cost !== null && currency !== null && <Stat label="Cost">{money(cost, currency)}</Stat>}
        <Stat label="Tasks" note={counts.failedTasks > 0 ? `${count(counts.failedTasks)} failed` : undefined}>
          {count(counts.tasks)}
        </Stat>
        <Stat label="Input">{size(totals.inputBytes)}</Stat>
        <Stat label="Shuffled">{size(totals.shuffleWriteBytes)}</Stat>
        <Stat label="Spilled to disk">{size(totals.diskBytesSpilled)}</Stat>
        <Stat label="Output">{size(totals.outputBytes)}</Stat>
      </dl>
      <TimeAccount account={overview.timeAccount}>
        <Spenders overview={overview} />
      </TimeAccount>
      <SplitJoins overview={overview} />
    </Headline>
  );
}

function TimelinePanel({ overview, timeline }: Props & { timeline: Timeline }) {
  const { service } = useSource();
  const run = useRun();
  const { startTimeEpoch, durationMs, numStages, stages } = timeline;
  const zoomed = timeline !== overview.timeline;
  const zoom: Zoom = (from, to) => {
    const at = (part: number) => Math.round(startTimeEpoch + part * durationMs);
    const [runStart, runEnd] = [overview.startTimeEpoch, overview.startTimeEpoch + overview.durationMs];
    const period = { from: Math.max(runStart, at(from)), to: Math.min(runEnd, at(to)) };
    if (period.to > period.from) setParams(period);
  };
  const step = (label: string, from: number, to: number) => <button onClick={() => zoom(from, to)}>{label}</button>;
  const shareOf = (epoch: number) => (epoch - startTimeEpoch) / durationMs;
  const firstShare = shareOf(stages[0]?.startTimeEpoch ?? 0);
  const lastShare = shareOf(Math.max(...stages.map((stage) => (stage.startTimeEpoch ?? 0) + (stage.durationMs ?? 0))));
  const actions = service && (
    <>
      {!zoomed && stages.length > 0 && lastShare - firstShare < 0.7 && step("Fit stages", firstShare, lastShare)}
      {step("Zoom in", 0.25, 0.75)}
      {zoomed && (
        <>
          {step("Earlier", -0.5, 0.5)}
          {step("Later", 0.5, 1.5)}
          <button onClick={() => setParams({ from: null, to: null })}>Whole run</button>
        </>
      )}
    </>
  );
  const note = numStages > stages.length && (
    <>
      The {stages.length} longest or most troubled of{" "}
      <a href={runLink(run, ["stages"])}>{counted(numStages, "stage")}</a>.
    </>
  );
  return (
    <Panel title="Timeline" note={note} actions={actions}>
      {overview.timeline.numStages === 0 ? (
        <Empty title="No stage ran" />
      ) : (
        <TimelineChart timeline={timeline} runStart={overview.startTimeEpoch} onZoom={service && zoom} />
      )}
    </Panel>
  );
}

function ZoomableTimeline({ overview }: Props) {
  const { from, to } = useRoute().params;
  const zoomed = useSource().service && from !== undefined && to !== undefined;
  const period = useView<Timeline>(zoomed ? "timeline" : null, { from, to });
  return (
    <Loaded from={{ ...period, data: period.data ?? overview.timeline }}>
      {(timeline) => <TimelinePanel overview={overview} timeline={timeline} />}
    </Loaded>
  );
}

function WhatIf({ overview: { whatIf } }: Props) {
  const longest = Math.max(...whatIf.map((row) => row.durationMs));
  const rows = whatIf.map((row) => ({
    label: `${counted(row.executors, "executor")}, ${counted(row.slots, "slot")}${row.asRun ? " (as run)" : ""}`,
    mark: row.asRun ? "task" : "killed",
    text: time(row.durationMs),
    share: row.durationMs / longest,
  }));
  return (
    <Panel title="On another cluster" note="Estimates, from replaying the same tasks on more or fewer slots.">
      <Meters rows={rows} />
    </Panel>
  );
}

function Checked({ overview }: Props) {
  const { checked, notReported } = overview;
  const quiet = checked.filter((rule) => rule.numFindings === 0);
  return (
    <Fold class="panel" open={isCalm(overview)} summary={<h2>{counted(quiet.length, "check")} found nothing</h2>}>
      <ul class="checked">
        {quiet.map((rule) => (
          <li key={rule.id}>
            <Icon name="check" />
            <a href={link(["rules", rule.id])} title={capitalised(rule.summary)}>
              {words(rule.id)}
            </a>
          </li>
        ))}
      </ul>
      {notReported.length > 0 && <p class="note">This log does not report: {notReported.join(", ")}.</p>}
    </Fold>
  );
}

export function DiagnosisPage({ overview }: Props) {
  return (
    <>
      <Verdict overview={overview} />
      <Findings of={overview} place="run" />
      {overview.settingsBlock !== "" && (
        <Fold class="panel" summary={<h2>Recommended settings</h2>}>
          <CodeBlock code={overview.settingsBlock} language="conf" label="Lines for spark-defaults.conf" />
        </Fold>
      )}
      {overview.streams?.map((stream) => (
        <StreamPanel key={stream.runId} stream={stream} />
      ))}
      <ZoomableTimeline overview={overview} />
      {overview.whatIf.length > 0 && <WhatIf overview={overview} />}
      <Checked overview={overview} />
    </>
  );
}
