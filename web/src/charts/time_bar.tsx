// A time account as one bar.
import type { TimeKind, TimeShare } from "../data/api";
import { share, time } from "../format";
import { Legend } from "./plot";
import { tooltip } from "./tooltip";

export const kindLabels: Record<TimeKind, string> = {
  work: "Work",
  wasted: "Thrown-away work",
  tail: "Stragglers' tails",
  "few-tasks": "Too few tasks",
  queued: "Queued beside idle cores",
  "executor-wait": "Waiting for executors",
  driver: "Driver",
};

const kinds = Object.keys(kindLabels) as TimeKind[];

// A smaller part would read as 0%.
const minLegendShare = 0.005;

export const totalOf = (account: TimeShare[]) => account.reduce((sum, { ms }) => sum + ms, 0);

// Work comes first, so that the bars of different runs line up.
export const inBarOrder = <Part extends TimeShare>(account: Part[]) =>
  kinds.flatMap((kind) => account.filter((part) => part.kind === kind && part.ms > 0));

export const kindLegend = (accounts: TimeShare[][]) =>
  Object.fromEntries(inBarOrder(accounts.flat()).map(({ kind }) => [kind, kindLabels[kind]]));

// `fullMs` is the time of a bar of full width.
export function TimeBar({ account, fullMs }: { account: TimeShare[]; fullMs?: number }) {
  const totalMs = totalOf(account);
  const parts = inBarOrder(account);
  const amount = (ms: number) => `${time(ms)} (${share(ms / totalMs)})`;
  return (
    <span
      class="time-bar"
      role="img"
      aria-label={parts.map(({ kind, ms }) => `${kindLabels[kind]} ${amount(ms)}`).join(", ")}
    >
      {parts.map(({ kind, ms }) => (
        <i
          key={kind}
          class={`mark-${kind}`}
          style={{ flexGrow: ms }}
          {...tooltip(() => [kindLabels[kind], amount(ms)])}
        />
      ))}
      {fullMs !== undefined && fullMs > totalMs && <i style={{ flexGrow: fullMs - totalMs }} />}
    </span>
  );
}

export function TimeLegend({ account }: { account: TimeShare[] }) {
  const totalMs = totalOf(account);
  const shown = inBarOrder(account).filter(({ ms }) => ms >= minLegendShare * totalMs);
  return (
    <Legend
      entries={Object.fromEntries(shown.map(({ kind, ms }) => [kind, `${kindLabels[kind]} ${share(ms / totalMs)}`]))}
    />
  );
}
