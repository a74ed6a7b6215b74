// Uploads in progress, every import with what it refused and why, and the watched directories.
import { Status } from "../components/badges";
import { Choices, Pager } from "../components/controls";
import { Empty, Fold, Loaded, Panel, useTitle } from "../components/layout";
import { ListTable } from "../components/list_table";
import { useResource } from "../data/service";
import type { Listing } from "../data/source";
import { useStore } from "../data/store";
import { bytes, capitalised, count, counted, date, words } from "../format";
import { runLink, setParams, useRoute } from "../route";
import { DropZone } from "../upload/drop";
import { isFinished, uploads, type Import } from "../upload/uploads";

interface Watch {
  path: string;
  state: string;
  error: string | null;
  lastScanEpoch: number | null;
  logs: number;
  waiting: number;
  refused: number;
}

const refreshMs = 2000;
const runsShownOpen = 5;

function ImportItem({ item }: { item: Import }) {
  const { name, status, error, applications = [] } = item;
  const refusals = (item.refusals ?? []).filter(({ message }) => !error?.includes(message));
  const runs = (
    <ul class="imported-runs">
      {applications.map((run) => (
        <li key={runLink(run)}>
          <a href={runLink(run)}>{run.name || run.id}</a>{" "}
          <span class="muted">
            {run.id}
            {run.alreadyKnown && ": already stored, and this log adds nothing to it"}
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
        <Status status={status === "running" ? "reading" : status} />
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

function Imports({ items }: { items: Import[] }) {
  return (
    <ul class="imports">
      {items.map((item, at) => (
        <ImportItem key={at} item={item} />
      ))}
    </ul>
  );
}

function ImportHistory() {
  const { status = "", offset } = useRoute().params;
  const history = useResource<Listing<Import>>("imports", { status, offset, limit: 10 }, refreshMs);
  const choices = (
    <Choices
      label="Status"
      choices={[
        ["", "All"],
        ["failed", "Refused"],
      ]}
      value={status}
      onChange={(chosen) => setParams({ status: chosen, offset: null })}
    />
  );
  return (
    <Panel title="All imports" note="Uploads and logs found in watched directories, newest first." actions={choices}>
      <Loaded from={history}>
        {(page) => (
          <>
            {page.total === 0 && <Empty title={status ? "Nothing was refused" : "Nothing has been imported yet"} />}
            <Imports items={page.items} />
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
            <Imports items={own} />
          </div>
        </Panel>
      )}
      <Watches />
      <ImportHistory />
    </>
  );
}
