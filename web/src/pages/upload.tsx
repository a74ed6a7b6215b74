// Uploads in progress, every import with what it refused and why, and the watched directories.
import { Badge, Status } from "../components/badges";
import { Choices, Pager } from "../components/controls";
import { Empty, Fold, Loaded, Panel, useTitle } from "../components/layout";
import { ListTable } from "../components/list_table";
import type { Import, Watch } from "../data/api";
import { useResource } from "../data/service";
import type { Listing } from "../data/source";
import { useStore } from "../data/store";
import { bytes, capitalised, count, counted, date, words } from "../format";
import { runLink, setParams, useRoute } from "../route";
import { DropZone } from "../upload/drop";
import { isFinished, uploads, type Upload } from "../upload/uploads";

const refreshMs = 2000;
const runsShownOpen = 5;

function ImportItem({ item }: { item: Upload }) {
  const { name, status, error, applications = [] } = item;
  const refusals = (item.refusals ?? []).filter(({ message }) => !error?.includes(message));
  const runs = (
    <ul class="imported-runs">
      {applications.map((run) => (
        <li key={runLink(run)}>
          {run.deleted ? run.name || run.id : <a href={runLink(run)}>{run.name || run.id}</a>}{" "}
          <span class="muted">
            {run.id}
            {run.deleted && ": deleted since"}
            {run.alreadyKnown && !run.deleted && ": already stored, and this log adds nothing to it"}
          </span>
        </li>
      ))}
    </ul>
  );
  return (
    <li>
      <div class="import-head">
        <b>{name}</b>
        <span class="muted">{bytes(item.bytes)}</span>
        {status === "done" && refusals.length > 0 ? (
          <Badge tone="warning">Partly refused</Badge>
        ) : (
          <Status status={status === "running" ? "reading" : status} />
        )}
        {item.sendAgain && <button onClick={item.sendAgain}>Send again</button>}
      </div>
      {!isFinished(item) && (
        <progress aria-label={`${words(status)} ${name}`} max={item.bytes} value={item.bytesRead ?? 0} />
      )}
      {error && <p class="problem">{capitalised(error)}</p>}
      {applications.length > runsShownOpen ? <Fold summary={counted(applications.length, "run")}>{runs}</Fold> : runs}
      {refusals.map((refusal, at) => (
        <p key={at} class="problem">
          <code>{refusal.name}</code> {refusal.message}
        </p>
      ))}
    </li>
  );
}

function ImportHistory() {
  const { refused = "", offset } = useRoute().params;
  const history = useResource<Listing<Import>>("imports", { refused, offset, limit: 10 }, refreshMs);
  const choices = (
    <Choices
      label="Status"
      choices={[
        ["", "All"],
        ["true", "Refused"],
      ]}
      value={refused}
      onChange={(chosen) => setParams({ refused: chosen, offset: null })}
    />
  );
  return (
    <Panel title="All imports" note="Uploads and logs found in watched directories, newest first." actions={choices}>
      <Loaded from={history}>
        {(page) => (
          <>
            {page.total === 0 && <Empty title={refused ? "Nothing was refused" : "Nothing has been imported yet"} />}
            <ul class="imports">
              {page.items.map((item) => (
                <ImportItem key={item.id} item={item} />
              ))}
            </ul>
            <Pager {...page} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function WatchTable({ watches }: { watches: Watch[] }) {
  const directory = ({ path, error }: Watch) => (
    <>
      <code>{path}</code>
      {error && <p class="problem">{capitalised(error)}</p>}
    </>
  );
  return (
    <ListTable
      label="Table of watched directories"
      items={watches}
      columns={[
        { title: "Source", kind: "prose", cell: directory },
        { title: "State", cell: ({ state }) => <Status status={state} /> },
        { title: "Last scan", cell: ({ lastScanEpoch }) => (lastScanEpoch ? date(lastScanEpoch) : "not yet") },
        { title: "Imported", kind: "number", cell: ({ logs }) => count(logs) },
        { title: "Waiting", kind: "number", cell: ({ waiting }) => count(waiting) },
        { title: "Refused", kind: "number", cell: ({ refused }) => count(refused) },
      ]}
    />
  );
}

function Watches() {
  const watches = useResource<Listing<Watch>>("watches", {}, refreshMs);
  return (
    <Panel title="Watched sources">
      <Loaded from={watches}>
        {({ items }) =>
          items.length > 0 ? (
            <WatchTable watches={items} />
          ) : (
            <Empty title="No directory is watched">
              Start the service with <code>--watch DIR</code> to import logs as Spark writes them.
            </Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}

// What the service says now, since a run may have been deleted after its upload ended.
function OwnImport({ item }: { item: Upload }) {
  const stored = useResource<Import | undefined>(item.status === "done" ? `imports/${item.id ?? ""}` : null).data;
  return <ImportItem item={stored ?? item} />;
}

export function UploadPage() {
  useTitle("Upload");
  const own = useStore(uploads);
  return (
    <>
      <h1>Upload</h1>
      <DropZone />
      {own.length > 0 && (
        <Panel title="Your uploads">
          <div aria-live="polite">
            <ul class="imports">
              {own.map((item, at) => (
                <OwnImport key={at} item={item} />
              ))}
            </ul>
          </div>
        </Panel>
      )}
      <Watches />
      <ImportHistory />
    </>
  );
}
