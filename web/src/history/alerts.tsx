// Incidents, where alerts go, and how sending them went.
import { Action } from "../components/action";
import { Status } from "../components/badges";
import { Choices, Pager } from "../components/controls";
import { Empty, Loaded, Panel, useTitle } from "../components/layout";
import { ListTable } from "../components/list_table";
import type { Delivery, Destination, Incident } from "../data/api";
import { request, useResource } from "../data/service";
import type { Listing } from "../data/source";
import { capitalised, clock, count, date, words } from "../format";
import { link, pathOf, setParams, useRoute } from "../route";
import { IncidentCard } from "./incident";

const refreshMs = 2000;

const problem = (error: string | null) => error && <p class="problem">{capitalised(error)}</p>;

function Destinations() {
  const destinations = useResource<Listing<Destination>>("destinations", {}, refreshMs);
  const route = ({ pipelines, minSeverity, error }: Destination) => (
    <>
      {words(minSeverity)} and worse, from {pipelines.length > 0 ? pipelines.join(", ") : "every pipeline"}
      {problem(error)}
    </>
  );
  const test = ({ name }: Destination) => (
    <Action
      act={() => request(pathOf(["destinations", name, "test"]), {}, { method: "POST" })}
      onDone={destinations.reload}
    >
      Send a test
    </Action>
  );
  return (
    <Panel title="Destinations" note="These are set in the service's settings file.">
      <Loaded from={destinations}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="Alerts go nowhere yet">
              Start the service with <code>--webhook URL</code>, or add Slack, Alertmanager or email to its settings.
            </Empty>
          ) : (
            <ListTable
              label="Table of destinations"
              items={items}
              columns={[
                { title: "Name", cell: ({ name }) => name },
                { title: "Type", cell: ({ type }) => words(type) },
                { title: "Gets", kind: "prose", cell: route },
                { title: "Sent", kind: "number", cell: ({ sent }) => count(sent) },
                { title: "Pending", kind: "number", cell: ({ pending }) => count(pending) },
                { title: "Failed", kind: "number", cell: ({ failed }) => count(failed) },
                { title: "Test", cell: test },
              ]}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}

function Message({ incidentId, subject, status, error, nextAttemptEpoch }: Delivery) {
  return (
    <>
      {incidentId === null ? subject : <a href={link(["alerts", incidentId])}>{subject}</a>}
      {status !== "sent" && problem(error)}
      {nextAttemptEpoch !== null && <small>Next try at {clock(nextAttemptEpoch)}</small>}
    </>
  );
}

function Deliveries({ incident }: { incident?: string }) {
  const { message } = useRoute().params;
  const deliveries = useResource<Listing<Delivery>>("deliveries", { incident, offset: message, limit: 10 }, refreshMs);
  return (
    <Panel title="Messages">
      <Loaded from={deliveries}>
        {(page) =>
          page.total === 0 ? (
            <Empty title="Nothing has been sent" />
          ) : (
            <>
              <ListTable
                label="Table of messages"
                items={page.items}
                columns={[
                  { title: "Queued", cell: ({ createdEpoch }) => date(createdEpoch) },
                  { title: "To", cell: ({ destination }) => destination },
                  { title: "Subject", kind: "prose", cell: Message },
                  { title: "Status", cell: ({ status }) => <Status status={status} /> },
                  { title: "Tries", kind: "number", cell: ({ attempts }) => count(attempts) },
                ]}
              />
              <Pager {...page} param="message" />
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}

export function AlertsPage() {
  useTitle("Alerts");
  const { status = "firing", offset } = useRoute().params;
  const incidents = useResource<Listing<Incident>>("incidents", { status, offset, limit: 10 }, refreshMs);
  return (
    <>
      <header class="page-header">
        <h1>Alerts</h1>
        <Choices
          label="Status"
          choices={[
            ["firing", "Open"],
            ["resolved", "Resolved"],
          ]}
          value={status}
          onChange={(chosen) => setParams({ status: chosen, offset: null })}
        />
      </header>
      <Loaded from={incidents}>
        {(page) => (
          <>
            {page.total === 0 && (
              <div class="panel">
                <Empty title={status === "firing" ? "No incident is open" : "No incident has been resolved"} />
              </div>
            )}
            {page.items.map((incident) => (
              <IncidentCard key={incident.id} incident={incident} onChange={incidents.reload} />
            ))}
            <Pager {...page} />
          </>
        )}
      </Loaded>
      <Destinations />
      <Deliveries />
    </>
  );
}

export function IncidentPage({ id }: { id: string }) {
  useTitle(`Incident ${id}`);
  const incident = useResource<Incident>(pathOf(["incidents", id]), {}, refreshMs);
  return (
    <>
      <h1>Incident {id}</h1>
      <Loaded from={incident}>
        {(data) => (
          <>
            <IncidentCard incident={data} onChange={incident.reload} />
            <Deliveries incident={id} />
          </>
        )}
      </Loaded>
    </>
  );
}
