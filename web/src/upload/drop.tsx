// The two ways in: dropping anywhere on any page, and choosing files or a folder.
import { useEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../components/icon";
import { ChangeToken } from "../components/session_menu";
import { useCanWrite } from "../data/session";
import { chosenFiles, droppedFiles } from "./parcels";
import { upload } from "./uploads";

export function DropAnywhere() {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const onFileDrag = (type: "dragover" | "dragleave" | "drop", handle: (transfer: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    onFileDrag("dragover", () => setOver(true));
    onFileDrag("dragleave", () => setOver(false));
    onFileDrag("drop", (transfer) => {
      setOver(false);
      void upload(droppedFiles(transfer));
    });
    return () => listening.abort();
  }, []);
  return over ? <div class="drop-cover">Drop to analyze</div> : null;
}

function Chooser({ label, folder }: { label: string; folder?: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button class={folder ? undefined : "primary"} onClick={() => input.current?.click()}>
        {label}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple
        {...{ webkitdirectory: folder }}
        onChange={({ currentTarget }) => {
          void upload(chosenFiles(currentTarget.files ?? []));
          // Choosing the same file again would otherwise be no change.
          currentTarget.value = "";
        }}
      />
    </>
  );
}

export function DropZone() {
  if (!useCanWrite()) {
    return (
      <section class="drop-zone" aria-label="Upload">
        <Icon name="upload" />
        <h2>Uploading needs a write token</h2>
        <ChangeToken label="Use a write token" />
      </section>
    );
  }
  return (
    <section class="drop-zone" aria-label="Upload">
      <Icon name="upload" />
      <h2>Drop Spark event logs here</h2>
      <p>
        Plain or compressed logs, History Server downloads, archives, and whole rolling or Databricks folders. Spark
        writes them to <code>spark.eventLog.dir</code>.
      </p>
      <div class="actions">
        <Chooser label="Choose files" />
        <Chooser label="Choose a folder" folder />
      </div>
    </section>
  );
}
