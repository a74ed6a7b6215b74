import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  executable as skewscope,
  fixture,
  labelled as logOf,
  scratchFolder,
  startService,
} from "../support/programs.mjs";

const nights = [1, 2, 3, 4, 5, 6].map((night) => logOf(`nightly-${night}`));

// Runs the work with a connected client, as `call(tool, arguments)` that gives the reply's text.
async function withClient(transport, work) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const call = async (name, input = {}, fails = false) => {
    const result = await client.callTool({ name, arguments: input });
    assert.equal(result.isError, fails, result.content[0].text);
    return result.content[0].text;
  };
  try {
    await work(call, client);
  } finally {
    await client.close();
  }
}

const onStdio = (...words) => new StdioClientTransport({ command: skewscope, args: ["mcp", ...words] });

async function inScratchFolder(work) {
  const folder = await scratchFolder();
  try {
    await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function diagnoseNullKey(call) {
  const [run] = JSON.parse(await call("list_runs", { q: "null-key" })).items;
  assert.equal(run.cause, "hot-key");
  const diagnosis = await call("diagnose_run", { application: run.id, language: "sql" });
  for (const part of ["customer_id", "NULL", "```sql"]) assert.ok(diagnosis.includes(part), part);
  const stage = JSON.parse(await call("stage_detail", { application: run.id, stage: 6 }));
  assert.equal(stage.longestTasks[0].partition, 42);
  assert.equal(stage.longestTasks[0].durationMs, stage.taskSummary.duration[4]);
  assert.equal(stage.findings[0].hotKey, "NULL");
}

test("an assistant finds a run and diagnoses it, on standard input and output", () =>
  withClient(onStdio(logOf("null-key"), logOf("even-join")), async (call, client) => {
    const { tools } = await client.listTools();
    assert.deepEqual(
      tools.map((tool) => tool.name),
      ["list_runs", "diagnose_run", "stage_detail", "compare_runs", "pipeline_trend"],
    );
    await client.ping();
    await diagnoseNullKey(call);
  }));

test("it follows a pipeline's trend, and compares its runs as the command does", () =>
  withClient(onStdio(...nights), async (call) => {
    const runs = JSON.parse(await call("list_runs")).items;
    const trend = JSON.parse(await call("pipeline_trend", { pipeline: runs[0].pipeline, limit: 4 }));
    assert.deepEqual(
      trend.runs.map((run) => run.id).reverse(),
      runs.slice(0, 4).map((run) => run.id),
    );
    const printed = JSON.parse(execFileSync(skewscope, ["compare", "--format", "json", nights[0], nights[5]]));
    const comparison = JSON.parse(await call("compare_runs", { before: printed.before.id, after: printed.after.id }));
    assert.equal(comparison.verdict, printed.verdict);
    assert.equal(comparison.steps[0].addedMs, printed.steps[0].addedMs);
  }));

test("every reply is small and holds no secret", () =>
  withClient(onStdio(fixture("labelled")), async (call) => {
    const { total } = JSON.parse(await call("list_runs"));
    assert.ok(total > 40);
    for (let offset = 0; offset < total; offset += 20) {
      for (const run of JSON.parse(await call("list_runs", { offset, limit: 20 })).items) {
        const diagnosis = await call("diagnose_run", { application: run.id });
        const trend = await call("pipeline_trend", { pipeline: run.pipeline });
        for (const reply of [diagnosis, trend]) assert.ok(reply.length < 20_000 && !reply.includes("LEAK-"), run.name);
      }
    }
  }));

test("a mistake is explained to the model, and the session goes on", () =>
  withClient(onStdio(logOf("null-key")), async (call, client) => {
    const application = JSON.parse(await call("list_runs")).items[0].id;
    assert.match(await call("diagnose_run", {}, true), /needs the argument application/);
    assert.match(await call("diagnose_run", { application: "absent" }, true), /no application absent/);
    assert.match(await call("diagnose_run", { application, lang: "sql" }, true), /takes no argument lang/);
    assert.match(await call("list_runs", { limit: 500 }, true), /from 0 to 20/);
    assert.match(await call("list_runs", { outcome: "good" }, true), /one of succeeded, failed/);
    assert.match(await call("stage_detail", { application, stage: 99 }, true), /has no stage 99/);
    assert.match(await call("pipeline_trend", { pipeline: "a/b?c" }, true), /no pipeline a\/b\?c/);
    await assert.rejects(client.callTool({ name: "delete_run" }), /no tool delete_run/);
    assert.equal(JSON.parse(await call("stage_detail", { application, stage: "6" })).numTasks, 200);
  }));

test("a message that is no request gets JSON-RPC's error, and no file is left behind", () =>
  inScratchFolder((folder) => {
    const input = ["{", "", "[]", '{"jsonrpc":"2.0","method":"note"}', '{"jsonrpc":"2.0","id":"a","method":"x"}'];
    const options = { input: input.join("\n"), env: { TMPDIR: folder }, encoding: "utf8" };
    const replies = execFileSync(skewscope, ["mcp", logOf("null-key")], options)
      .trim()
      .split("\n");
    assert.deepEqual(
      replies.map((line) => JSON.parse(line)).map((reply) => [reply.id, reply.error.code]),
      [
        [null, -32700],
        [null, -32600],
        ["a", -32601],
      ],
    );
    const missing = spawnSync(skewscope, ["mcp", "--db", join(folder, "absent.db")], options);
    assert.equal(missing.status, 2);
    assert.match(missing.stderr, /there is no database/);
    assert.deepEqual(readdirSync(folder), []);
  }));

test("the service offers the same tools over HTTP to a read token, and shares its database", async () => {
  const env = { SKEWSCOPE_READ_TOKENS: "reader-0123456789", SKEWSCOPE_WRITE_TOKENS: "writer-0123456789" };
  const bearing = (token) => ({ Authorization: `Bearer ${token}` });
  const service = await startService({ env });
  try {
    await service.importLog(logOf("null-key"), bearing(env.SKEWSCOPE_WRITE_TOKENS));
    const overHttp = (token) =>
      new StreamableHTTPClientTransport(new URL("mcp", service.url), { requestInit: { headers: bearing(token) } });
    await withClient(overHttp(env.SKEWSCOPE_READ_TOKENS), diagnoseNullKey);
    await assert.rejects(withClient(overHttp("wrong"), diagnoseNullKey), /a token is needed/);
    await withClient(onStdio("--db", service.db), diagnoseNullKey);
  } finally {
    await service.stop();
  }
});
