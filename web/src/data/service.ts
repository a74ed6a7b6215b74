// The REST API. Addresses are relative, so the pages work behind any path prefix.
import { pathOf, runSegments, type Params } from "../route";
import type { RunKey } from "./api";
import { Outage, SignedOut, useLoad } from "./load";
import type { Listing, Rule, Source } from "./source";

export const apiAddress = (path: string, params: Params = {}) => `api/v1/${path}${pathOf([], params)}`;

export const unreachable = () => new Outage("The service cannot be reached. Check that it is running.");

export function errorOf(status: number, body: string): Error {
  if (status === 401) return new SignedOut("You are no longer signed in.");
  const Kind = status === 429 || status > 500 ? Outage : Error;
  try {
    const { error } = JSON.parse(body) as { error?: string };
    if (error) return new Kind(`${error}.`);
  } catch {
    // A proxy answered, and not the service.
  }
  return new Kind(`The service answered with status ${status}.`);
}

// A key's 64-bit number would be rounded to another key's. The browser offers its digits, where it can.
const keepingDigits = (_key: string, value: unknown, { source = "" } = {}) =>
  typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;

export async function request<Reply>(path: string, params: Params = {}, init: RequestInit = {}): Promise<Reply> {
  const lost = () => Promise.reject(unreachable());
  const response = await fetch(apiAddress(path, params), init).catch(lost);
  const body = await response.text().catch(lost);
  if (!response.ok) throw errorOf(response.status, body);
  return JSON.parse(body || "null", /\/(census|hot-keys)$/.test(path) ? keepingDigits : undefined) as Reply;
}

// While other parameters load, the reply that was there stays on the page. A null path loads nothing.
export function useResource<Reply>(path: string | null, params: Params = {}, refreshMs: number | null = null) {
  const load = async (signal: AbortSignal) => (path ? await request(path, params, { signal }) : undefined) as Reply;
  return useLoad(path, load, { variant: params, refreshMs: () => refreshMs });
}

const runPath = (run: RunKey) => pathOf(["applications", ...runSegments(run)]);

export const serviceSource: Source = {
  view: (run, path, params, signal) => request(`${runPath(run)}/views/${path}`, params, { signal }),
  runs: (params, signal) => request("runs", params, { signal }),
  rules: async (signal) => (await request<Listing<Rule>>("rules", {}, { signal })).items,
  rule: (id, signal) => request(pathOf(["rules", id]), {}, { signal }),
  service: {
    address: (run, path, params) => apiAddress(`${runPath(run)}/${path}`, params),
    hotKeys: (run, signal) => request(`${runPath(run)}/hot-keys`, {}, { signal }),
    deleteRun: (run) => request(runPath(run), {}, { method: "DELETE" }),
  },
};
