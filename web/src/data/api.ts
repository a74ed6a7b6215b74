// The service's replies. `npm run types` makes their types from the OpenAPI document; these are parts of those.
import type * as Api from "../../generated/api";

export type * from "../../generated/api";

export type Severity = Api.Finding["severity"];
export type RunState = Api.Run["state"];
export type TimeKind = Api.AccountKind["kind"];
export type NumberType = Api.Axis["type"];
export type Settings = Api.Report["settings"];
export type Cell = Api.TablePage["items"][number][string];

export type RunKey = Pick<Api.Run, "id" | "attemptId">;
export type StageKey = Pick<Api.StageSummary, "stageId" | "attemptId">;
export type Paging = Pick<Api.TablePage, "total" | "offset" | "limit">;
export type WithFindings = Pick<Api.Overview, "findings" | "numFindings">;
export type AccountPart = Omit<Api.AccountKind, "kind" | "parts">;
export type TaskMark = Omit<Api.ScatterPlot["points"][number], "x" | "y" | "count">;
export type TimeChange = Omit<Api.Comparison["timeAccount"][number], "kind" | "parts">;

// A self-contained report lists overviews, which lack what only a service knows.
export type RunSummary = Pick<Api.Run, keyof Api.Run & keyof Api.Overview> & Partial<Api.Run>;
