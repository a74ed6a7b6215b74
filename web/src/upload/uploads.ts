// The uploads of this tab. They go on while other pages are looked at.
import type { Import } from "../data/api";
import { asError, Outage } from "../data/load";
import { apiAddress, errorOf, request, unreachable } from "../data/service";
import { Store } from "../data/store";
import { link, route, runLink } from "../route";
import { parcelsOf, type Parcel } from "./parcels";
import type { NamedFile } from "./tar";

// An import, also before the service knows of it.
export interface Upload extends Partial<Omit<Import, "status">> {
  name: string;
  bytes: number;
  status: "waiting" | "uploading" | Import["status"];
  // Set when an outage kept it from being sent.
  sendAgain?: () => void;
}

export const uploads = new Store<Upload[]>([]);

export const isFinished = ({ status }: Upload) => status === "done" || status === "failed";

const pollMs = 250;
const outagePollMs = 2000;

addEventListener("beforeunload", (event) => {
  if (uploads.value.some(({ status }) => status === "waiting" || status === "uploading")) event.preventDefault();
});

function update(upload: Upload, changes: Partial<Upload>) {
  Object.assign(upload, changes);
  uploads.set([...uploads.value]);
}

// Only XMLHttpRequest tells how much of a body has been sent.
function send({ name, body }: Parcel, onProgress: (bytes: number) => void) {
  return new Promise<Import>((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", apiAddress("imports", { name }));
    xhr.setRequestHeader("Content-Type", "application/octet-stream");
    xhr.upload.onprogress = (event) => onProgress(event.loaded);
    xhr.onload = () => {
      if (xhr.status === 202) resolve(JSON.parse(xhr.responseText) as Import);
      else reject(errorOf(xhr.status, xhr.responseText));
    };
    xhr.onerror = () =>
      reject(new Outage(`${unreachable().message} A file that is still being written cannot be sent either.`));
    xhr.send(body);
  });
}

// An accepted upload outlives a restart of the service, so no outage is the end of it.
async function follow(upload: Upload) {
  while (!isFinished(upload)) {
    await new Promise((resolve) => setTimeout(resolve, upload.error ? outagePollMs : pollMs));
    try {
      update(upload, await request<Import>(`imports/${upload.id ?? ""}`));
    } catch (thrown) {
      if (!(thrown instanceof Outage)) throw thrown;
      update(upload, { error: "The service has the file, and will read it when it is back." });
    }
  }
}

// One body is sent at a time, so that the first report is ready soonest.
let sending: Promise<unknown> = Promise.resolve();

async function importParcel(parcel: Parcel) {
  const upload: Upload = { name: parcel.name, status: "waiting", bytes: parcel.body.size };
  uploads.set([upload, ...uploads.value]);
  const sent = sending.then(() => {
    update(upload, { status: "uploading" });
    return send(parcel, (bytesRead) => update(upload, { bytesRead }));
  });
  sending = sent.catch(() => null);
  try {
    update(upload, await sent);
    await follow(upload);
  } catch (thrown) {
    const sendAgain = () => {
      uploads.set(uploads.value.filter((other) => other !== upload));
      void importParcel(parcel);
    };
    const error = asError(thrown);
    update(upload, {
      status: "failed",
      error: error.message,
      sendAgain: error instanceof Outage ? sendAgain : undefined,
    });
  }
  return upload;
}

function refuse(error: string) {
  uploads.set([{ name: "Nothing was sent", status: "failed", bytes: 0, error }, ...uploads.value]);
}

// Opens the report when there is exactly one to open and nothing else to tell.
export async function upload(files: NamedFile[] | Promise<NamedFile[]>) {
  location.hash = link(["upload"]);
  try {
    const parcels = parcelsOf(await files);
    if (parcels.length === 0) refuse("There are no files in it.");
    const [only, ...others] = await Promise.all(parcels.map(importParcel));
    const [run, ...otherRuns] = only?.applications ?? [];
    const nothingElse = others.length + otherRuns.length + (only?.refusals?.length ?? 0) === 0;
    if (run && nothingElse && route.value.segments[0] === "upload") location.hash = runLink(run);
  } catch (thrown) {
    refuse(`The browser could not read it: ${asError(thrown).message}`);
  }
}
