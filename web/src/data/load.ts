// Loads data for a component, and drops the answers to questions that it no longer asks.
import { useEffect, useRef, useState } from "preact/hooks";

export interface Loading<Data> {
  data?: Data;
  error?: Error;
  busy: boolean;
  reload: () => void;
}

export interface LoadOptions<Data> {
  // A change loads again, as one of the subject does, but keeps the old data until then.
  variant?: unknown;
  // A change loads again unnoticed: the page is not marked as busy, and a failure leaves it as it was.
  refreshOn?: string;
  refreshMs?: (data: Data) => number | null;
}

interface Answer<Data> {
  subject: string;
  question: string;
  data?: Data;
  error?: Error;
}

// The service asks for a token when the page itself is loaded again.
export class SignedOut extends Error {}

// The service is down or overloaded, which passes.
export class Outage extends Error {}

const retryMs = 2000;

export const asError = (thrown: unknown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));

export function useLoad<Data>(
  about: unknown,
  load: (signal: AbortSignal) => Promise<Data>,
  { variant, refreshOn, refreshMs }: LoadOptions<Data> = {},
): Loading<Data> {
  const [answer, setAnswer] = useState<Answer<Data>>();
  const [reloads, setReloads] = useState(0);
  const subject = JSON.stringify(about);
  const question = JSON.stringify([about, variant, reloads]);
  const latest = useRef({ load, refreshMs });
  latest.current = { load, refreshMs };

  useEffect(() => {
    const asking = new AbortController();
    let timer: number | undefined;
    let delayMs: number | null | undefined;
    const ask = async () => {
      try {
        const data = await latest.current.load(asking.signal);
        if (asking.signal.aborted) return;
        setAnswer({ subject, question, data });
        delayMs = latest.current.refreshMs?.(data);
      } catch (thrown) {
        if (asking.signal.aborted) return;
        // A refresh that fails leaves the page as it was, and is tried again.
        const error = asError(thrown);
        setAnswer((old) => ({ subject, question, data: old?.question === question ? old.data : undefined, error }));
        const keepsUp = latest.current.refreshMs !== undefined || refreshOn !== undefined;
        if (keepsUp && error instanceof Outage) delayMs ??= retryMs;
      }
      if (delayMs) timer = setTimeout(() => void ask(), delayMs);
    };
    void ask();
    return () => {
      asking.abort();
      clearTimeout(timer);
    };
  }, [subject, question, refreshOn]);

  return {
    data: answer?.subject === subject ? answer.data : undefined,
    error: answer?.question === question ? answer.error : undefined,
    busy: answer?.question !== question,
    reload: () => setReloads((count) => count + 1),
  };
}
