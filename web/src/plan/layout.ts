// Places a plan's operators as a tidy tree, with rows flowing from the scans at the top to the result at the bottom.
import { stratify, tree } from "d3-hierarchy";
import type { PlanNode } from "../data/api";

export const nodeWidth = 248;
export const nodeHeight = 72;
const columnGap = 28;
const rowGap = 38;
const noNode = -1;

// x and y are of the node's centre.
export interface Placed {
  node: PlanNode;
  x: number;
  y: number;
  parent?: Placed;
  children: Placed[];
}

export interface Layout {
  placed: Placed[];
  byId: Map<number, Placed>;
  width: number;
  height: number;
}

export function layOut(nodes: PlanNode[], withMinor: boolean): Layout {
  const shown = nodes.filter((node) => withMinor || !node.minor);
  // With the plumbing gone there can be several roots, so they hang from one that is not drawn.
  const root = stratify<PlanNode | null>()
    .id((node) => String(node?.id ?? noNode))
    .parentId((node) => node && String(withMinor ? node.parent : node.mainParent))([null, ...shown]);
  const points = tree<PlanNode | null>()
    .nodeSize([nodeWidth + columnGap, nodeHeight + rowGap])
    .separation(() => 1)(root)
    .descendants();
  const left = points.reduce((least, point) => Math.min(least, point.x), 0);
  const right = points.reduce((most, point) => Math.max(most, point.x), 0);
  const deepest = root.height * (nodeHeight + rowGap);

  const byId = new Map<number, Placed>();
  for (const { data: node, x, y, parent: above } of points) {
    if (!node) continue;
    const parent = byId.get(above?.data?.id ?? noNode);
    const placed = { node, x: x - left + nodeWidth / 2, y: deepest - y + nodeHeight / 2, parent, children: [] };
    parent?.children.push(placed);
    byId.set(node.id, placed);
  }
  return { placed: [...byId.values()], byId, width: right - left + nodeWidth, height: deepest - rowGap };
}

export function edgePath({ x, y, parent }: Placed) {
  if (!parent) return "";
  const [from, to] = [y + nodeHeight / 2, parent.y - nodeHeight / 2];
  return `M${x} ${from}V${to - 16}Q${x} ${to - 8} ${x + Math.sign(parent.x - x) * 8} ${to - 8}H${parent.x}V${to}`;
}

export const boxPath = ({ x, y }: Placed) =>
  `M${x - nodeWidth / 2} ${y - nodeHeight / 2}h${nodeWidth}v${nodeHeight}h${-nodeWidth}z`;

// Where an arrow key leads.
export function neighbour(layout: Layout, from: Placed, key: string) {
  const row = layout.placed.filter((placed) => placed.y === from.y);
  const neighbours: Record<string, Placed | undefined> = {
    ArrowUp: from.children[0],
    ArrowDown: from.parent,
    ArrowLeft: row[row.indexOf(from) - 1],
    ArrowRight: row[row.indexOf(from) + 1],
  };
  return neighbours[key];
}
