// Two runs' time accounts, and which part grew.
import { Legend } from "../charts/plot";
import { kindLegend, TimeBar, totalOf } from "../charts/time_bar";
import { Panel } from "../components/layout";
import { ListTable } from "../components/list_table";
import { signedTime, time } from "../format";
import type { Comparison, TimeChange } from "../data/api";

// A smaller change in a part is the noise of any two runs.
const minPartChangeMs = 1000;

const addedMs = ({ beforeMs, afterMs }: TimeChange) => afterMs - beforeMs;

export function TimeChanges({ comparison: { timeAccount, timeChange } }: { comparison: Comparison }) {
  if (timeAccount.length === 0) return null;
  const before = timeAccount.map(({ kind, beforeMs }) => ({ kind, ms: beforeMs }));
  const after = timeAccount.map(({ kind, afterMs }) => ({ kind, ms: afterMs }));
  const fullMs = Math.max(totalOf(before), totalOf(after));
  const rows = [...timeAccount]
    .sort((a, b) => Math.abs(addedMs(b)) - Math.abs(addedMs(a)))
    .flatMap((whole): TimeChange[] => [
      whole,
      ...whole.parts
        .filter((part) => Math.abs(addedMs(part)) >= minPartChangeMs)
        .map((part) => ({ ...part, label: `${whole.label}: ${part.label}` })),
    ]);
  return (
    <Panel title="Where the time went" note={timeChange}>
      <div class="time-pair">
        <span>Before</span>
        <TimeBar account={before} fullMs={fullMs} />
        <span>After</span>
        <TimeBar account={after} fullMs={fullMs} />
        <Legend entries={kindLegend([before, after])} />
      </div>
      <ListTable
        label="Table of times"
        items={rows}
        columns={[
          { title: "Part", cell: ({ label }) => label },
          { title: "Change", kind: "number", cell: (row) => signedTime(addedMs(row)) },
          { title: "Before", kind: "number", cell: ({ beforeMs }) => time(beforeMs) },
          { title: "After", kind: "number", cell: ({ afterMs }) => time(afterMs) },
        ]}
      />
    </Panel>
  );
}
