// Where pages get their data: the service, or the file that they are embedded in.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { HotKeys, Paging, RuleWithPage, RunKey, RunSummary, TablePage } from "./api";
import type { Params } from "../route";
import { useLoad, type LoadOptions } from "./load";

// A self-contained report has no thresholds to show.
export type Rule = Pick<RuleWithPage, "id" | "summary"> & Partial<RuleWithPage>;

export type Listing<Item> = Paging & { items: Item[] };

// `cutFrom` is how many rows the run has, when a self-contained report holds fewer.
export type Table = TablePage & { cutFrom?: number };

export interface Source {
  view(run: RunKey, path: string, params: Params, signal: AbortSignal): Promise<unknown>;
  runs(params: Params, signal: AbortSignal): Promise<Listing<RunSummary>>;
  rules(signal: AbortSignal): Promise<Rule[]>;
  rule(id: string, signal: AbortSignal): Promise<Rule>;
  // What only a service can do.
  service?: {
    address(run: RunKey, path: string, params?: Params): string;
    hotKeys(run: RunKey, signal: AbortSignal): Promise<HotKeys>;
    deleteRun(run: RunKey): Promise<unknown>;
  };
}

export const SourceContext = createContext<Source | null>(null);
export const RunContext = createContext<RunKey | null>(null);
// Changes whenever the run does. Every view loads again then, so that all parts of a page show one state.
export const ProgressContext = createContext<string | undefined>(undefined);
// The keys that a census names as being behind the run's hot partitions.
export const HotKeysContext = createContext<HotKeys | undefined>(undefined);

function provided<T>(value: T | null): T {
  if (value === null) throw new Error("A page was drawn outside its context");
  return value;
}

export const useSource = () => provided(useContext(SourceContext));
export const useRun = () => provided(useContext(RunContext));

// While other parameters load, the view that was there stays on the page. A null path loads nothing.
export function useView<View>(path: string | null, params: Params = {}, options: LoadOptions<View> = {}) {
  const source = useSource();
  const run = useRun();
  const load = async (signal: AbortSignal) => (path ? await source.view(run, path, params, signal) : undefined) as View;
  return useLoad([run.id, run.attemptId, path], load, {
    variant: params,
    refreshOn: useContext(ProgressContext),
    ...options,
  });
}
