// Any of a run's tables. The analyzer says which columns there are; the URL holds the search, order and page.
import { Fragment, type ComponentChildren } from "preact";
import type { Cell, Column, TablePage } from "../data/api";
import { useRun, useSource, useView, type Table } from "../data/source";
import { count, quantity, words } from "../format";
import { setParams, useRoute, type Params } from "../route";
import { NotReported, Status } from "./badges";
import { Choices, Pager, Search, SortHeader } from "./controls";
import { Icon } from "./icon";
import { Empty, Loaded, Scrolling } from "./layout";

export type Row = Record<string, Cell>;

// How to draw the cells of some columns. They are given only cells that have a value.
export type CellDrawers = Record<string, (row: Row) => ComponentChildren>;

interface TableProps {
  path: string;
  noun: string;
  cells?: CellDrawers;
  filter?: Params;
  isCulprit?: (row: Row) => boolean;
  // More controls for the toolbar.
  children?: ComponentChildren;
}

const isNumeric = (column: Column) => column.type !== "text" && column.type !== "id";

function drawCell(column: Column, row: Row, cells: CellDrawers) {
  const value = row[column.key];
  if (value == null) return column.isMetric ? <NotReported /> : null;
  const draw = cells[column.key];
  if (draw) return draw(row);
  if (column.key === "status") return <Status status={String(value)} />;
  if (column.type === "text" || column.type === "id") return <Clipped text={String(value)} />;
  const text = quantity(Number(value), column.type);
  return value === 0 ? <span class="muted">{text}</span> : text;
}

export function Clipped({ text }: { text: string }) {
  return (
    <span class="clipped" title={text}>
      {text}
    </span>
  );
}

function Rows({ page, cells = {}, isCulprit }: TableProps & { page: TablePage }) {
  const rows = page.items;
  const hasContent = ({ key, isMetric }: Column) =>
    isMetric || key === page.sort || rows.some((row) => row[key] != null);
  const columns = page.columns.filter((column) => column.title && hasContent(column));
  return (
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <SortHeader
              key={column.key}
              name={column.key}
              title={column.title}
              numeric={isNumeric(column)}
              sorted={page}
            />
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, at) => (
          <Fragment key={at}>
            <tr class={isCulprit?.(row) ? "culprit" : undefined}>
              {columns.map((column) => (
                <td key={column.key} class={isNumeric(column) ? "number" : undefined}>
                  {drawCell(column, row, cells)}
                </td>
              ))}
            </tr>
            {row.error && (
              <tr class="row-error">
                <td colSpan={columns.length}>
                  <span class="two-lines">{row.error}</span>
                </td>
              </tr>
            )}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}

function StatusChoices({ statuses, chosen }: { statuses: Record<string, number>; chosen: string }) {
  const counts = Object.entries(statuses);
  if (counts.length < 2 && !chosen) return null;
  return (
    <Choices
      label="Status"
      choices={[["", "All"], ...counts.map(([status, rows]) => [status, `${words(status)} ${count(rows)}`] as const)]}
      value={chosen}
      onChange={(status) => setParams({ status, offset: null })}
    />
  );
}

export function DataTable(props: TableProps) {
  const { path, noun, filter } = props;
  const { service } = useSource();
  const run = useRun();
  const { q, status, sort, order, offset } = useRoute().params;
  const selection = { ...filter, q, status, sort, order };
  const table = useView<Table>(path, { ...selection, offset });
  return (
    <Loaded from={table}>
      {(page) => (
        <>
          <div class="toolbar">
            <Search label={`Search ${noun}`} value={q} />
            <StatusChoices statuses={page.statuses} chosen={status ?? ""} />
            {props.children}
            {service && (
              <a
                class="button end"
                href={service.address(run, `views/${path}.csv`, selection)}
                download={`${run.id}-${path.replaceAll("/", "-")}.csv`}
              >
                <Icon name="download" />
                CSV
              </a>
            )}
          </div>
          {page.items.length === 0 ? (
            <Empty title={q || status || offset || filter ? `No ${noun} match` : `The log has no ${noun}`} />
          ) : (
            <Scrolling label={`Table of ${noun}`} busy={table.busy}>
              <Rows {...props} page={page} />
            </Scrolling>
          )}
          <Pager {...page} />
          {page.cutFrom && (
            <p class="note">
              This file holds only the longest of the {count(page.cutFrom)} {noun}.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
