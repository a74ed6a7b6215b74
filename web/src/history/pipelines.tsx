// The jobs that run again and again, each with how its latest run went.
import { Badge, Status } from "../components/badges";
import { Pager, Search } from "../components/controls";
import { Empty, Loaded, useTitle } from "../components/layout";
import { ListTable } from "../components/list_table";
import type { Pipeline } from "../data/api";
import { useResource } from "../data/service";
import type { Listing } from "../data/source";
import { count, counted, date } from "../format";
import { RunDiagnosis, RunDuration } from "../pages/runs";
import { link, useRoute } from "../route";
import { FleetTime } from "./fleet_time";

function PipelineName({ name, openIncidents }: Pipeline) {
  return (
    <span class="beside run-name">
      <a class="clipped" href={link(["pipelines", name])}>
        {name}
      </a>
      {openIncidents > 0 && <Badge tone="critical">{counted(openIncidents, "alert")}</Badge>}
    </span>
  );
}

export function PipelinesPage() {
  useTitle("Pipelines");
  const { q, offset } = useRoute().params;
  const pipelines = useResource<Listing<Pipeline>>("pipelines", { q, offset, limit: 25 }, 5000);
  return (
    <>
      <h1>
        Pipelines <small>Runs of one job, grouped by their name without its dates and ids</small>
      </h1>
      <section class="panel" aria-label="Pipelines">
        <Search label="Search pipelines" value={q} />
        <Loaded from={pipelines}>
          {(page) =>
            page.total === 0 ? (
              <Empty title={q ? "No pipelines match" : "There are no runs yet"} />
            ) : (
              <>
                <ListTable
                  label="Table of pipelines"
                  items={page.items}
                  columns={[
                    { title: "Pipeline", cell: PipelineName },
                    { title: "Runs", kind: "number", cell: ({ runs }) => count(runs) },
                    { title: "Latest run", cell: ({ latest }) => <Status status={latest.state} /> },
                    { title: "Diagnosis", kind: "prose", cell: ({ latest }) => <RunDiagnosis run={latest} /> },
                    { title: "Started", kind: "number", cell: ({ latest }) => date(latest.startTimeEpoch) },
                    { title: "Duration", kind: "number", cell: ({ latest }) => <RunDuration run={latest} /> },
                  ]}
                />
                <Pager {...page} />
              </>
            )
          }
        </Loaded>
      </section>
      <FleetTime />
    </>
  );
}
