// The one chart that best shows why a stage was held up.
import type { StageView } from "../data/api";
import { AttemptGrid } from "./attempt_grid";
import { PartitionBars } from "./bars";
import { Lanes } from "./lanes";
import { Scatter } from "./scatter";

const briefGridRows = 5;

export function CauseChart({ stage }: { stage: StageView }) {
  const { partitions } = stage.retries;
  const keptFailing = (partitions[0]?.tries.filter((attempt) => attempt.own).length ?? 0) > 1;
  if (keptFailing) return <AttemptGrid partitions={partitions.slice(0, briefGridRows)} />;

  const plot = stage.plots[0];
  switch (stage.cause) {
    case "row-explosion":
    case "gc":
    case "slow-task":
      return plot ? <Scatter plot={plot} /> : <Lanes executors={stage.executors} />;
    case "slow-executor":
    case "warm-up":
    case "single-partition":
      return <Lanes executors={stage.executors} />;
    default:
      return <PartitionBars partitions={stage.partitions} />;
  }
}
