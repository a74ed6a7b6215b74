import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RunSummary } from "../data/api";
import { useCanWrite } from "../data/session";
import { useSource } from "../data/source";
import { Action } from "./action";
import { Icon } from "./icon";

export function DeleteRun({ run, onDeleted }: { run: RunSummary; onDeleted: () => void }) {
  const { service } = useSource();
  const dialog = useRef<HTMLDialogElement>(null);
  const [asking, setAsking] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), [asking]);
  if (!useCanWrite() || !service) return null;

  const close = () => dialog.current?.close();
  return (
    <>
      <button class="quiet" aria-label={`Delete ${run.name}`} title="Delete" onClick={() => setAsking(true)}>
        <Icon name="trash" />
      </button>
      {asking && (
        <dialog ref={dialog} aria-label="Delete this run?" onClose={() => setAsking(false)}>
          <h2>Delete this run?</h2>
          <p>
            <b>{run.name}</b> (<code>{run.id}</code>) and its report are removed from Skewscope. The event log itself is
            not touched.
          </p>
          <div class="actions">
            <button onClick={close}>Keep</button>
            <Action
              danger
              act={() => service.deleteRun(run)}
              onDone={() => {
                close();
                onDeleted();
              }}
            >
              Delete
            </Action>
          </div>
        </dialog>
      )}
    </>
  );
}
