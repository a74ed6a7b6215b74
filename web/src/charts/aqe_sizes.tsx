// The hot partition beside the two sizes that it has to pass for AQE to split it.
import type { AqeSizes } from "../data/api";
import { bytes } from "../format";
import { Meters } from "./bars";

export function AqeSizesChart({ sizes }: { sizes: AqeSizes }) {
  const rows = [
    { label: "Median partition", size: sizes.medianBytes, mark: "task" },
    { label: "This partition", size: sizes.partitionBytes, mark: "culprit" },
    { label: `${sizes.factor} × median`, size: sizes.factor * sizes.medianBytes, mark: "killed" },
    { label: "Threshold", size: sizes.thresholdBytes, mark: "killed" },
  ];
  const max = Math.max(...rows.map((row) => row.size));
  return <Meters rows={rows.map((row) => ({ ...row, text: bytes(row.size), share: row.size / max }))} />;
}
