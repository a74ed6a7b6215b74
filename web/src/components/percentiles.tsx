// A stage's percentile table, over its successful tasks.
import type { Distribution, StageView } from "../data/api";
import { quantity, ratio } from "../format";
import { NotReported, RatioBadge } from "./badges";
import { Scrolling } from "./layout";

const headings = ["Min", "25th", "Median", "75th", "95th", "99th", "Max"];
const briefHeadings = ["Min", "25th", "Median", "75th", "Max"];
const briefKeys = /^(duration|input|shuffleRead|diskBytesSpilled)/;

export const isAllZero = ({ percentiles }: Distribution) => percentiles?.at(-1) === 0;

interface PercentilesProps {
  stage: StageView;
  brief?: boolean;
  everything?: boolean;
}

function Ratio({ row, stage }: { row: Distribution; stage: StageView }) {
  if (row.ratio == null) return <span class="muted">{isAllZero(row) ? "" : "median 0"}</span>;
  return row.key === "durationMs" ? <RatioBadge value={row.ratio} band={stage.band} /> : <>{ratio(row.ratio)}</>;
}

export function Percentiles({ stage, brief, everything }: PercentilesProps) {
  const rows = stage.distributions.filter(
    (row) => everything || (row.primary && !isAllZero(row) && (!brief || briefKeys.test(row.key))),
  );
  if (rows.length === 0) return null;
  const shown = brief ? briefHeadings : headings;
  return (
    <Scrolling label="Percentiles of successful tasks">
      <table class={brief ? "percentiles brief" : "percentiles"}>
        <thead>
          <tr>
            <th scope="col">Successful tasks</th>
            {[...shown, "Max/median", ...(brief ? [] : ["Total"])].map((heading) => (
              <th key={heading} scope="col" class={`number at-${heading.toLowerCase()}`}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.key}>
              <th scope="row">{row.title}</th>
              {row.percentiles ? (
                <>
                  {shown.map((heading) => (
                    <td key={heading} class={`number at-${heading.toLowerCase()}`}>
                      {quantity(row.percentiles?.[headings.indexOf(heading)] ?? 0, row.type)}
                    </td>
                  ))}
                  <td class="number">
                    <Ratio row={row} stage={stage} />
                  </td>
                  {!brief && <td class="number">{row.total !== undefined && quantity(row.total, row.type)}</td>}
                </>
              ) : (
                <td colSpan={shown.length + (brief ? 1 : 2)}>
                  <NotReported />
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </Scrolling>
  );
}
