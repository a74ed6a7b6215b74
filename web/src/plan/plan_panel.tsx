// The graph, the ways to find an operator in it, and the details of the selected one.
import { useMemo, useState } from "preact/hooks";
import { Toggle } from "../components/controls";
import { Empty, Notice, Panel } from "../components/layout";
import { Prose } from "../components/text";
import type { Finding, PlanNode, QueryView } from "../data/api";
import { useRun } from "../data/source";
import { count, quantity, stageName } from "../format";
import { setParams, stageLink, useRoute } from "../route";
import { layOut } from "./layout";
import { PlanGraph } from "./plan_graph";

function OperatorDetails({ node, findings }: { node: PlanNode; findings: Finding[] }) {
  const run = useRun();
  return (
    <div class="operator-details" role="group" aria-label="Selected operator" tabIndex={0}>
      <h3 aria-live="polite">{node.name}</h3>
      {node.caption && <p>{node.caption}</p>}
      {findings.map((finding, at) => (
        <Notice key={at} tone={finding.severity}>
          <Prose text={finding.title} />
        </Notice>
      ))}
      {node.aqe && <p class={node.split ? "aqe split" : "aqe"}>AQE: {node.aqe}</p>}
      <div class="actions">
        {node.stages.map((stage) => (
          <a key={stage.stageId} class="button" href={stageLink(run, stage)}>
            Open stage {stageName(stage)}
          </a>
        ))}
      </div>
      <dl class="operator-metrics">
        {node.metrics.map(({ name, type, total, median, max }, at) => (
          <div key={at}>
            <dt>{name}</dt>
            <dd>
              {quantity(total, type)}
              {max !== undefined && (
                <small>
                  median {quantity(median ?? 0, type)}, max {quantity(max, type)}
                </small>
              )}
            </dd>
          </div>
        ))}
      </dl>
      <pre>{node.text}</pre>
    </div>
  );
}

const select = (node: number | undefined) => {
  if (node !== undefined) setParams({ node });
};

const after = (ids: number[], current: number) => ids[(ids.indexOf(current) + 1) % ids.length];

function OperatorSearch({ nodes, current }: { nodes: PlanNode[]; current: number }) {
  const [text, setText] = useState("");
  const wanted = text.trim().toLowerCase();
  const idsWhere = (textOf: (node: PlanNode) => string) =>
    nodes.filter((node) => wanted && textOf(node).toLowerCase().includes(wanted)).map((node) => node.id);
  // What can be seen on the graph comes before what is only in an operator's arguments.
  const matches = [
    ...new Set([...idsWhere((node) => `${node.name} ${node.caption}`), ...idsWhere((node) => node.text)]),
  ];
  return (
    <>
      <span class="note" role="status">
        {wanted && `${count(matches.length)} found; Enter goes to the next`}
      </span>
      <input
        type="search"
        aria-label="Find an operator, table or column"
        placeholder="Find an operator, table or column"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter") select(after(matches, current));
        }}
      />
    </>
  );
}

// With no operator asked for: the culprit, or else the join or grouping that the stage asked for, or the longest, ran.
function openingNode({ nodes, findings, longestStageId }: QueryView, askedStage: string | undefined) {
  const stageId =
    askedStage ?? String(findings.find((finding) => finding.planNode !== null)?.stageId ?? longestStageId);
  const main = nodes.filter((node) => !node.minor);
  const ofStage = main.filter((node) => node.stages.some((stage) => String(stage.stageId) === stageId));
  const candidates = ofStage.length > 0 ? ofStage : main;
  const culprits = findings.map((finding) => candidates.find((node) => node.id === finding.planNode));
  return (
    culprits.find(Boolean) ??
    candidates.find((node) => node.family === "join") ??
    candidates.find((node) => node.family === "group") ??
    candidates[0]
  );
}

export function PlanPanel({ query }: { query: QueryView }) {
  const { params } = useRoute();
  const withMinor = params.all === "1";
  const layout = useMemo(() => layOut(query.nodes, withMinor), [query.nodes, withMinor]);
  const selected = layout.byId.get(Number(params.node)) ?? layout.byId.get(openingNode(query, params.stage)?.id ?? -1);
  if (!selected) {
    return (
      <Panel title="Final plan">
        <Empty title="The log has no plan for this query" />
      </Panel>
    );
  }
  const { node } = selected;
  const flagged = [...new Set(query.findings.flatMap((finding) => finding.planNode ?? []))];
  const actions = (
    <>
      <OperatorSearch nodes={layout.placed.map((placed) => placed.node)} current={node.id} />
      <Toggle label="All operators" on={withMinor} onChange={(on) => setParams({ all: on ? 1 : null })} />
      {flagged.length > 0 && <button onClick={() => select(after(flagged, node.id))}>Next finding</button>}
    </>
  );
  return (
    <Panel title="Final plan" note="Drag to pan. Pinch, or hold Ctrl and scroll, to zoom." actions={actions}>
      <div class="plan">
        <PlanGraph layout={layout} selected={selected} onSelect={select} />
        <OperatorDetails node={node} findings={query.findings.filter((finding) => finding.planNode === node.id)} />
      </div>
    </Panel>
  );
}
