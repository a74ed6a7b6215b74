// Prints the OpenAPI document. The build embeds it in the executable, and makes the pages' types from it.
import { alertOperations, historyOperations } from "./history";
import { dashboardOperations, runOperations } from "./runs";
import {
  flag,
  json,
  named,
  namedSchemas,
  object,
  oneOf,
  text,
  told,
  whole,
  type Fields,
  type Operation,
} from "./schema";
import { sparkOperations } from "./spark";
import { viewOperations } from "./views";

declare const VERSION: string;

const anyObject = json({ type: "object" });
const session = named("Session", { canWrite: flag, signedIn: told(flag, "By a cookie, so it can sign out") });
const underApi = (operations: Operation[]) =>
  operations.flatMap((operation) => {
    const at = (path: string, suffix = "") => ({ ...operation, path: `/api/v1${path}`, id: operation.id + suffix });
    if (!operation.path.startsWith("~")) return [at(operation.path)];
    const rest = operation.path.slice(1);
    return [at(`/applications/{id}${rest}`), at(`/applications/{id}/{attempt}${rest}`, "OfAttempt")];
  });

const groups: [name: string, description: string, operations: Operation[]][] = [
  ["Runs", "Uploads, reports and rules", underApi(runOperations)],
  ["Dashboards", "Flat lists across all runs, as JSON or CSV", underApi(dashboardOperations)],
  ["History", "Pipelines, comparisons and key censuses", underApi(historyOperations)],
  ["Alerts", "Incidents and their delivery", underApi(alertOperations)],
  ["Spark", "As in Spark's History Server. Without an attempt, the latest is meant", underApi(sparkOperations)],
  ["Views", "The data of Skewscope's own pages, which may change with any release", underApi(viewOperations)],
  [
    "Service",
    "Monitoring, sessions and assistants",
    [
      { path: "/api/v1/openapi.json", id: "getOpenApi", summary: "This document", reply: anyObject },
      { path: "/api/v1/session", id: "getSession", summary: "What the sender may do", reply: json(session) },
      { method: "delete", path: "/api/v1/session", id: "signOut", summary: "End this browser's session", status: 204 },
      { method: "delete", path: "/api/v1/sessions", id: "signAllOut", summary: "End every session", status: 204 },
      { path: "/metrics", id: "getMetrics", summary: "Metrics for Prometheus", reply: { "text/plain": text } },
      { path: "/healthz", id: "getHealth", summary: "Health", reply: json(object({ status: oneOf("ok") })) },
      {
        method: "post",
        path: "/mcp",
        id: "callMcp",
        summary: "An MCP message. Its own errors are JSON-RPC's",
        body: anyObject,
        reply: anyObject,
      },
    ],
  ],
];

const content = (byType: Fields) =>
  Object.fromEntries(Object.entries(byType).map(([type, schema]) => [type, { schema }]));
const numbered = new Set(["import", "incident", "delivery", "job", "stage", "stageAttempt", "execution"]);
const failure = { $ref: "#/components/responses/Error" };

function described(operation: Operation, tag: string) {
  const { status = 200, reply, body } = operation;
  const inPath = (operation.path.match(/(?<=\{)\w+/g) ?? []).map((name) => ({
    name,
    in: "path",
    required: true,
    schema: numbered.has(name) ? whole : text,
  }));
  const inQuery = Object.entries(operation.query ?? {}).map(([name, schema]) => ({
    name,
    in: "query",
    required: operation.requiredQuery?.includes(name),
    description: schema.description,
    schema,
  }));
  return {
    tags: [tag],
    operationId: operation.id,
    summary: operation.summary,
    parameters: [...inPath, ...inQuery],
    requestBody: body && { required: true, content: content(body) },
    responses: {
      [status]: status < 400 ? { description: operation.summary, content: reply && content(reply) } : failure,
      ...(status === 200 && !operation.method && { 304: { description: "If-None-Match names the reply's ETag" } }),
      "4XX": failure,
      "5XX": failure,
    },
  };
}

const paths: Record<string, Record<string, unknown>> = {};
for (const [tag, , operations] of groups) {
  for (const operation of operations)
    (paths[operation.path] ??= {})[operation.method ?? "get"] = described(operation, tag);
}
const error = named("Error", { status: whole, error: text });

console.log(
  JSON.stringify({
    openapi: "3.1.0",
    info: { title: "Skewscope", version: VERSION, description: "Diagnoses of Spark runs, from their event logs." },
    // Relative to this document, so that it holds behind a path prefix.
    servers: [{ url: "../.." }],
    security: [{ token: [] }, {}],
    tags: groups.map(([name, description]) => ({ name, description })),
    paths,
    components: {
      schemas: namedSchemas,
      responses: { Error: { description: "The one shape of every error", content: content(json(error)) } },
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "Needed once the service has any" } },
    },
  }),
);
