// A button that asks the service for a change, and says so when it is refused.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { asError } from "../data/load";
import { capitalised } from "../format";

interface ActionProps {
  act: () => Promise<unknown>;
  onDone: () => void;
  danger?: boolean;
  children: ComponentChildren;
}

export function Action({ act, onDone, danger, children }: ActionProps) {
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
      <button class={danger ? "danger" : undefined} aria-busy={busy} onClick={() => void perform()}>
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
