import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { createConfig, lintFromString } from "@redocly/openapi-core";
import Ajv from "ajv/dist/2020.js";
import { fixture, labelled, startService } from "../support/programs.mjs";

async function withService(options, work) {
  const service = await startService(options);
  try {
    await work(service, await (await fetch(`${service.url}api/v1/openapi.json`)).json());
  } finally {
    await service.stop();
  }
}

test("the document passes Redocly's strict rules", () =>
  withService({}, async (_, document) => {
    // The first two fault Spark's own paths, and the endpoints that are left out.
    const off = ["no-ambiguous-paths", "operation-2xx-response", "info-license", "info-license-strict"];
    const rules = Object.fromEntries(off.map((rule) => [rule, "off"]));
    const config = await createConfig({ extends: ["recommended-strict"], rules });
    const lint = async (source) =>
      (await lintFromString({ source: JSON.stringify(source), config })).map(
        (problem) => `${problem.ruleId} ${problem.location[0].pointer}: ${problem.message}`,
      );
    assert.deepEqual(await lint(document), []);
    assert.notDeepEqual(await lint({ ...document, info: {} }), []);
  }));

// The document lets later releases add fields. Here a field that it does not name is a fault.
const closed = (document) =>
  JSON.parse(JSON.stringify(document), (_, part) =>
    part?.type === "object" && part.properties ? { ...part, additionalProperties: false } : part,
  );

class Walker {
  constructor(url, document) {
    this.url = url;
    this.ajv = new Ajv({ strict: false, validateFormats: false, inlineRefs: false }).addSchema(closed(document), "api");
    this.operations = new Map();
    for (const [path, methods] of Object.entries(document.paths)) {
      for (const [method, operation] of Object.entries(methods))
        this.operations.set(operation.operationId, { path, method, ...operation });
    }
    this.unseen = new Set(this.operations.keys());
  }

  // Calls the operation, requires its documented status unless another is given, and checks the reply's shape.
  async call(id, values = {}, { body, status } = {}) {
    const { path, method, parameters, responses } = this.operations.get(id);
    const query = new URLSearchParams();
    for (const { name, in: place } of parameters)
      if (place === "query" && name in values) query.set(name, values[name]);
    const target = `${path.slice(1).replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values[name]))}?${query}`;
    const reply = await fetch(this.url + target, { method: method.toUpperCase(), body });
    const text = await reply.text();
    assert.equal(reply.status, status ?? Number(Object.keys(responses)[0]), `${target}: ${text.slice(0, 200)}`);
    if (!status) this.unseen.delete(id);
    const type = reply.headers.get("content-type")?.split(";")[0];
    const place = reply.ok ? ["paths", path, method, "responses", reply.status] : ["components", "responses", "Error"];
    if (reply.ok) assert.ok(type ? type in responses[reply.status].content : !responses[reply.status].content, target);
    if (type !== "application/json") return text;
    const pointer = [...place, "content", type, "schema"].map((part) => String(part).replaceAll("/", "~1"));
    const matches = this.ajv.getSchema(`api#/${pointer.map(encodeURIComponent).join("/")}`);
    const value = JSON.parse(text);
    assert.ok(matches(value), `${target}: ${JSON.stringify(matches.errors?.slice(0, 3))}`);
    return value;
  }

  // Once with each value of each parameter that lists its values.
  async callWithEachChoice(id, values) {
    for (const { name, in: place, schema } of this.operations.get(id).parameters) {
      const choices = schema.type === "boolean" ? [true, false] : (schema.items ?? schema).enum;
      for (const choice of place === "query" ? (choices ?? []) : []) await this.call(id, { ...values, [name]: choice });
    }
    return this.call(id, values);
  }

  idsOf(wanted) {
    return [...this.operations.values()].filter(wanted).map((operation) => operation.operationId);
  }
}

async function valuesIn(walker, id) {
  const report = await walker.call("getReport", { id });
  const stage = report.stages.findLast((one) => one.taskSummary);
  const [execution] = await walker.call("listExecutions", { id });
  return {
    id,
    attempt: report.attemptId,
    stage: stage.stageId,
    stageAttempt: stage.attemptId,
    job: stage.jobIds[0],
    execution: execution?.id,
    executor: "driver",
    rest: "x",
  };
}

async function walkRun(walker, id, { withEachChoice = false } = {}) {
  const values = await valuesIn(walker, id);
  const applies = ({ method, path }) =>
    method === "get" &&
    path.includes("{id}") &&
    path.match(/(?<=\{)\w+/g).every((name) => (values[name] ?? null) !== null);
  for (const operation of walker.idsOf(applies)) {
    if (withEachChoice) await walker.callWithEachChoice(operation, values);
    else await walker.call(operation, { ...values, withSummaries: true });
  }
}

// Stages and queries differ in which fields they have, so one of each is not enough.
async function walkViews(walker, id) {
  const itemsOf = async (operation) => (await walker.call(operation, { id, limit: 20 })).items;
  await walker.call("viewOverview", { id });
  for (const { stageId: stage, attemptId: stageAttempt } of await itemsOf("viewStages"))
    for (const operation of ["viewStage", "viewTasks"]) await walker.call(operation, { id, stage, stageAttempt });
  for (const { queryId: execution } of await itemsOf("viewQueries")) await walker.call("viewQuery", { id, execution });
}

async function walkService(walker, after) {
  const pipeline = "orders_daily";
  const counts = { table: "events", columns: ["customer_id"], totalRows: 10, top: [{ key: [null], rows: 6 }] };
  await walker.call("postCensus", { pipeline }, { body: JSON.stringify(counts) });
  await walker.call("upload", { name: "notes.txt" }, { body: "no log" });
  await walker.call("callMcp", {}, { body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }) });
  const [destination] = (await walker.call("listDestinations")).items;
  const delivery = await walker.call("testDestination", { name: destination.name });
  const [incident] = (await walker.call("listIncidents")).items;
  for (const id of ["acknowledge", "unacknowledge", "mute", "unmute", "closeIncident"])
    await walker.call(id, { incident: incident.id });

  const values = { after, import: 1, rule: "hot-key", incident: incident.id, delivery: delivery.id };
  for (const id of walker.idsOf(({ method, path }) => method === "get" && !path.includes("{id}"))) {
    const inPipeline = walker.operations.get(id).path.includes("{pipeline}");
    const reply = await walker.callWithEachChoice(id, inPipeline ? { pipeline } : values);
    assert.notEqual(reply.items?.length, 0, `${id} had nothing to check`);
  }
  for (const id of ["signOut", "signAllOut"]) await walker.call(id);
  await walker.call("deleteCensus", { pipeline });
  await walker.call("getReport", { id: "nobody" }, { status: 404 });
  await walker.call("listRuns", { limit: "many" }, { status: 400 });
}

test("every operation's real replies match the document", async () => {
  const receiver = createServer((_, reply) => reply.end()).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  const args = ["--webhook", `http://127.0.0.1:${receiver.address().port}/`, "--watch", fixture("running")];
  await withService({ args }, async (service, document) => {
    const walker = new Walker(service.url, document);
    await walkViews(walker, (await service.importLog(fixture("running/local-1798909433669.zstd.inprogress"))).id);
    const ids = {};
    for (const name of readdirSync(fixture("labelled")).filter((file) => file.endsWith(".zstd")))
      ids[name] = (await service.importLog(fixture(`labelled/${name}`))).id;
    for (const id of Object.values(ids)) {
      await walkRun(walker, id);
      await walkViews(walker, id);
    }

    await walkService(walker, ids["nightly-6.zstd"]);

    const onYarn = join(dirname(service.db), "second-attempt");
    const log = execFileSync("zstd", ["-dc", labelled("null-key")], { encoding: "utf8", maxBuffer: Infinity });
    writeFileSync(onYarn, log.replace('"App ID":"', '"App Attempt ID":"2","App ID":"retried-'));
    const { id } = await service.importLog(onYarn);
    await walkRun(walker, id, { withEachChoice: true });
    await walker.call("deleteRunOfAttempt", { id, attempt: 2 });
    await walker.call("deleteRun", { id: ids["null-key.zstd"] });
    assert.deepEqual([...walker.unseen], []);
  }).finally(() => receiver.close());
});
