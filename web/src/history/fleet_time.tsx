// Where the time of all stored runs went.
import { TimeBar, TimeLegend, totalOf } from "../charts/time_bar";
import { Panel } from "../components/layout";
import type { FleetTotals, TimeKind } from "../data/api";
import { useResource } from "../data/service";
import type { Listing } from "../data/source";
import { coreHours, counted, money, time } from "../format";

const hourFields = {
  driver: "driverHours",
  "executor-wait": "executorWaitHours",
  queued: "queuedHours",
  "few-tasks": "fewTasksHours",
  tail: "tailHours",
  wasted: "wastedHours",
  work: "workHours",
} as const satisfies Record<TimeKind, string>;

const msPerHour = 3_600_000;

export function FleetTime() {
  const totals = useResource<Listing<FleetTotals>>("fleet/totals", {}, 30_000).data?.items[0];
  if (!totals) return null;
  const account = (Object.keys(hourFields) as TimeKind[]).map((kind) => ({
    kind,
    ms: totals[hourFields[kind]] * msPerHour,
  }));
  if (totalOf(account) === 0) return null;
  const cost = totals.currency === null ? "" : `, ${money(totals.cost ?? 0, totals.currency)}`;
  return (
    <Panel
      title="Where the time went"
      note={`In all ${counted(totals.runs, "run")}: ${time(totalOf(account))}, ${coreHours(totals.coreHours)} core-hours${cost}.`}
    >
      <div>
        <TimeBar account={account} />
        <TimeLegend account={account} />
      </div>
    </Panel>
  );
}
