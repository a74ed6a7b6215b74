// A table of items that are all at hand.
import type { ComponentChildren } from "preact";
import { Scrolling } from "./layout";

interface ListColumn<Item> {
  title: string;
  cell: (item: Item) => ComponentChildren;
  // Numbers stand to the right, and prose wraps in the room that is left.
  kind?: "number" | "prose";
}

interface ListTableProps<Item> {
  label: string;
  items: Item[];
  columns: ListColumn<Item>[];
}

export function ListTable<Item>({ label, items, columns }: ListTableProps<Item>) {
  return (
    <Scrolling label={label}>
      <table class={columns.length > 3 ? "stacks" : undefined}>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} scope="col" class={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item, at) => (
            <tr key={at}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} class={kind} data-title={title}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scrolling>
  );
}
