// Two runs side by side: what was fixed or is new, what changed and what did not, and where the time went.
import { percent } from "../charts/plot";
import { Badge, NotReported, type Tone } from "../components/badges";
import { Empty, Headline, Loaded, Panel, useTitle } from "../components/layout";
import { ListTable } from "../components/list_table";
import { Prose } from "../components/text";
import type { Comparison, NumberType, RunKey, Point } from "../data/api";
import { useResource } from "../data/service";
import { quantity, signedTime, time, words } from "../format";
import { stageLink, useRoute } from "../route";
import { RunPicker } from "./run_picker";
import { TimeChanges } from "./time_changes";

interface Props {
  comparison: Comparison;
}

const unitTypes = { count: "count", bytes: "bytes", ms: "milliseconds", ns: "nanoseconds" } as const;

function FindingChanges({ comparison: { fixedFindings, newFindings, remainingFindings, savedMs } }: Props) {
  const really = `the jobs took ${time(Math.abs(savedMs))} ${savedMs < 0 ? "longer" : "less"}`;
  const items: { tone: Tone; state: string; title: string; note?: string }[] = [
    ...newFindings.map(({ severity, title }) => ({ tone: severity, state: "New", title })),
    ...fixedFindings.map(({ title, fix, predictedSavingMs: predicted }) => ({
      tone: "good" as const,
      state: "Fixed",
      title,
      note: fix && predicted ? `${words(fix)} was predicted to save ${time(predicted)}; ${really}.` : undefined,
    })),
    ...remainingFindings.map(({ title }) => ({ tone: "plain" as const, state: "Still there", title })),
  ];
  if (items.length === 0) return null;
  return (
    <Panel title="Findings">
      <ul class="badged">
        {items.map(({ tone, state, title, note }, at) => (
          <li key={at}>
            <Badge tone={tone}>{state}</Badge>
            <div>
              <Prose text={title} />
              {note && <p class="note">{note}</p>}
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Changes({ comparison: { changes, unchanged, settings } }: Props) {
  const value = (text: string | null) => (text === null ? <span class="muted">unset</span> : <code>{text}</code>);
  return (
    <Panel title="What changed">
      <ul class="badged">
        {changes.map(
          ({ kind, text }, at) =>
            kind !== "settings" && (
              <li key={at}>
                <Badge tone="info">{words(kind)}</Badge>
                <div>
                  <Prose text={`${text}.`} />
                </div>
              </li>
            ),
        )}
        {settings.map(({ key, before, after }) => (
          <li key={key}>
            <Badge tone="info">Setting</Badge>
            <div>
              {value(key)} from {value(before)} to {value(after)}
            </div>
          </li>
        ))}
        {unchanged.length > 0 && (
          <li>
            <Badge tone="plain">The same</Badge>
            <div>{words(unchanged.join(", "))}</div>
          </li>
        )}
      </ul>
    </Panel>
  );
}

function Measures({ comparison: { measures } }: Props) {
  const side = (title: string, key: "before" | "after") => ({
    title,
    kind: "number" as const,
    cell: ({ [key]: value, unit }: (typeof measures)[number]) =>
      value === null ? <NotReported /> : quantity(value, unitTypes[unit]),
  });
  return (
    <Panel title="Totals">
      <ListTable
        label="Table of totals"
        items={measures}
        columns={[{ title: "Measure", cell: ({ label }) => label }, side("Before", "before"), side("After", "after")]}
      />
    </Panel>
  );
}

function Stages({ comparison: { steps, before, after } }: Props) {
  type Step = (typeof steps)[number];
  const most = Math.max(1, ...steps.map((step) => Math.abs(step.addedMs)));
  const measured = (run: RunKey, step: Point | null, key: keyof Point, type: NumberType) => {
    if (!step) return <span class="muted">none</span>;
    const text = quantity(step[key], type);
    return key === "durationMs" ? <a href={stageLink(run, step)}>{text}</a> : text;
  };
  const pair = (title: string, key: keyof Point, type: NumberType) => ({
    title,
    kind: "number" as const,
    cell: (step: Step) => (
      <>
        {measured(before, step.before, key, type)} → {measured(after, step.after, key, type)}
      </>
    ),
  });
  const change = ({ addedMs }: Step) => (
    <span class="change">
      <span class="meter">
        <i class={addedMs > 0 ? "mark-culprit" : "mark-passed"} style={{ width: percent(Math.abs(addedMs) / most) }} />
      </span>
      {signedTime(addedMs)}
    </span>
  );
  return (
    <Panel title="Stages" note="Matched by operator, tables and keys; the largest change first.">
      <ListTable
        label="Table of stages"
        items={steps}
        columns={[
          { title: "What it does", kind: "prose", cell: ({ label }) => label },
          { title: "Change", kind: "number", cell: change },
          pair("Duration", "durationMs", "milliseconds"),
          pair("Largest task", "largestTaskMs", "milliseconds"),
          pair("Rows, max/median", "rowSkew", "ratio"),
          pair("Spill", "diskBytesSpilled", "bytes"),
        ]}
      />
    </Panel>
  );
}

function toneOf({ regression, fixedFindings }: Comparison): Tone {
  if (regression) return "critical";
  return fixedFindings.length > 0 ? "good" : "info";
}

export function ComparePage() {
  useTitle("Compare");
  const { before, beforeAttempt, after, afterAttempt } = useRoute().params;
  const compared = useResource<Comparison>(after ? "compare" : null, { before, beforeAttempt, after, afterAttempt });
  return (
    <>
      <h1>
        Compare{" "}
        {after && !before && (
          <small>With the run before it if that had a trouble that is gone, or else the last healthy one</small>
        )}
      </h1>
      <div class="columns">
        <RunPicker side="before" title="Before" run={compared.data?.before} />
        <RunPicker side="after" title="After" run={compared.data?.after} />
      </div>
      {after ? (
        <Loaded from={compared}>
          {(comparison) => (
            <>
              <Headline tone={toneOf(comparison)} text={comparison.verdict} />
              <FindingChanges comparison={comparison} />
              <TimeChanges comparison={comparison} />
              <div class="columns">
                <Changes comparison={comparison} />
                <Measures comparison={comparison} />
              </div>
              <Stages comparison={comparison} />
            </>
          )}
        </Loaded>
      ) : (
        <Empty title="Choose the later run" />
      )}
    </>
  );
}
