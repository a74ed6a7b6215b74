// One SQL execution: its plan, findings and stages, and its text.
import { Status } from "../components/badges";
import { Findings } from "../components/findings";
import { Fold, Loaded, Notice, Panel } from "../components/layout";
import { CodeBlock } from "../components/text";
import type { QueryView } from "../data/api";
import { useView } from "../data/source";
import { counted, date, time } from "../format";
import { PlanPanel } from "../plan/plan_panel";
import { SettingsTable } from "./settings";
import { StageTable } from "./tables";

function TextFold({ title, text }: { title: string; text: string }) {
  if (!text) return null;
  return (
    <Fold class="panel" summary={<h2>{title}</h2>}>
      <CodeBlock code={text} label={title} />
    </Fold>
  );
}

export function QueryPage({ path }: { path: string }) {
  return (
    <Loaded from={useView<QueryView>(path)}>
      {(query) => (
        <>
          <header class="page-header">
            <div>
              <h2 class="two-lines">
                Query {query.queryId}: {query.title}
              </h2>
              <p class="dotted">
                <Status status={query.status} />
                <span>{time(query.durationMs)}</span>
                <span>{counted(query.numJobs, "job")}</span>
                <span>{date(query.startTimeEpoch)}</span>
              </p>
            </div>
          </header>
          {query.error && (
            <Notice tone="critical">
              <span class="two-lines">{query.error}</span>
            </Notice>
          )}
          <PlanPanel query={query} />
          <Findings of={query} place="query" />
          {query.numJobs > 0 && (
            <Panel title="Stages">
              <StageTable filter={{ queryId: String(query.queryId) }} />
            </Panel>
          )}
          {Object.keys(query.settings).length > 0 && (
            <Fold class="panel" summary={<h2>Settings changed for this query</h2>}>
              <SettingsTable label="Settings of this query" entries={Object.entries(query.settings)} />
            </Fold>
          )}
          <TextFold title="Error" text={query.error} />
          <TextFold title="Description" text={query.description} />
          <TextFold title="Plan as text" text={query.planText} />
          <TextFold title="Call stack" text={query.details} />
        </>
      )}
    </Loaded>
  );
}
