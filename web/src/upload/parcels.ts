// Turns what was dropped or chosen into what is sent: a file as it is, and a folder as one archive.
import { group } from "d3-array";
import { tarOf, type NamedFile } from "./tar";

export interface Parcel {
  name: string;
  body: Blob;
}

// The parts of a rolling or Databricks log, which make sense only together.
const rolledPart = /^(events_\d+_|appstatus_|eventlog(-\d{4}-\d\d-\d\d.*)?$)/;
const looseParts = "rolled parts";

export function parcelsOf(files: NamedFile[]): Parcel[] {
  const parcelKey = (named: NamedFile) => {
    const [first = "", ...rest] = named.path.split("/");
    if (rest.length > 0) return first;
    return rolledPart.test(first) ? looseParts : named;
  };
  return Array.from(group(files, parcelKey), ([key, members]) =>
    typeof key === "string" ? { name: key, body: tarOf(members) } : { name: key.path, body: key.file },
  );
}

export const chosenFiles = (files: Iterable<File>): NamedFile[] =>
  Array.from(files, (file) => ({ path: file.webkitRelativePath || file.name, file }));

async function filesUnder(entry: FileSystemEntry): Promise<NamedFile[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: NamedFile[] = [];
  // A reader gives at most a hundred entries at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return files;
    for (const inner of entries) files.push(...(await filesUnder(inner)));
  }
}

// The items can be read only during the drop event, so all are taken before anything is awaited.
export async function droppedFiles(transfer: DataTransfer): Promise<NamedFile[]> {
  const found = Array.from(transfer.items, (item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? filesUnder(entry) : Promise.resolve(chosenFiles(file ? [file] : []));
  });
  return (await Promise.all(found)).flat();
}
