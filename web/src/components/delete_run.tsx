import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asError } from "../data/load";
import { useSource } from "../data/source";
import type { RunSummary } from "../data/views";
import { Icon } from "./icon";
import { Notice } from "./layout";

export function DeleteRun({ run, onDeleted }: { run: RunSummary; onDeleted: () => void }) {
  const { service } = useSource();
  const dialog = useRef<HTMLDialogElement>(null);
  const [asking, setAsking] = useState(false);
  const [error, setError] = useState<Error>();
  useLayoutEffect(() => dialog.current?.showModal(), [asking]);
  if (!service) return null;

  const close = () => dialog.current?.close();
  const remove = async () => {
    try {
      await service.deleteRun(run);
      close();
      onDeleted();
    } catch (thrown) {
      setError(asError(thrown));
    }
  };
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
          {error && <Notice tone="critical">{error.message}</Notice>}
          <div class="actions">
            <button onClick={close}>Keep</button>
            <button class="danger" onClick={() => void remove()}>
              Delete
            </button>
          </div>
        </dialog>
      )}
    </>
  );
}
