// The key counts that a pipeline's jobs have posted.
import { Meters } from "../charts/bars";
import { Panel } from "../components/layout";
import type { Census } from "../data/api";
import { useResource } from "../data/service";
import type { Listing } from "../data/source";
import { counted, date, keyText, share } from "../format";
import { pathOf } from "../route";

const keysShown = 10;

function CensusPanel({
  census: { table, columns, totalRows, takenEpoch, saltCount, hotKeys, top },
}: {
  census: Census;
}) {
  const advice =
    hotKeys.length > 0 ? `${counted(hotKeys.length, "hot key")}, to salt ${saltCount} ways` : "No key is hot";
  return (
    <Panel
      title={`Keys of ${table} by ${columns.join(", ")}`}
      note={`${advice}. ${counted(totalRows, "row")}, counted ${date(takenEpoch)}.`}
    >
      <Meters
        rows={top.slice(0, keysShown).map((counts, at) => ({
          label: keyText(counts.key),
          text: `${counted(counts.rows, "row")} (${share(counts.share)})`,
          share: counts.share,
          mark: at < hotKeys.length ? "culprit" : "task",
        }))}
      />
    </Panel>
  );
}

export function Censuses({ pipeline }: { pipeline: string }) {
  const censuses = useResource<Listing<Census>>(pathOf(["pipelines", pipeline, "census"]));
  return (
    <div class="columns">
      {censuses.data?.items.map((census, at) => (
        <CensusPanel key={at} census={census} />
      ))}
    </div>
  );
}
