// A button that asks the service for a change, and says so when it is refused.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { asError } from "../data/load";
import { needsWriteToken, useCanWrite } from "../data/session";
import { capitalised } from "../format";

interface ActionProps {
  act: () => Promise<unknown>;
  onDone: () => void;
  danger?: boolean;
  forReaders?: boolean;
  children: ComponentChildren;
}

export function Action({ act, onDone, danger, forReaders, children }: ActionProps) {
  const allowed = useCanWrite() || forReaders;
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error | null>(null);
  const perform = async () => {
    if (busy) return;
    setBusy(true);
    setError(null);
    await act().then(onDone, (thrown: unknown) => setError(asError(thrown)));
    setBusy(false);
  };
  return (
    <>
      <button
        class={danger ? "danger" : undefined}
        aria-busy={busy}
        disabled={!allowed}
        title={allowed ? undefined : needsWriteToken}
        onClick={() => void perform()}
      >
        {children}
      </button>
      {error && (
        <span class="problem" role="alert">
          {capitalised(error.message)}
        </span>
      )}
    </>
  );
}
