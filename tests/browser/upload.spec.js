import { copyFile, cp, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fixture, labelled, startService } from "../support/programs.mjs";
import { dataRows, expect, expectAccessible, region, test } from "./support/test.js";

const rollingFolder = fixture("formats/eventlog_v2_local-1798909433669");

async function choose(page, button, files) {
  const choosing = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: button }).click();
  await (await choosing).setFiles(files);
}

// As the desktop does it, so that a folder arrives as a directory entry.
async function drop(page, files) {
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  const session = await page.context().newCDPSession(page);
  const drag = { x: 300, y: 300, data: { items: [], files, dragOperationsMask: 1 } };
  await expect(async () => {
    for (const type of ["dragEnter", "dragOver"]) await session.send("Input.dispatchDragEvent", { type, ...drag });
    await expect(page.getByText("Drop to analyze")).toBeVisible({ timeout: 500 });
  }).toPass();
  await session.send("Input.dispatchDragEvent", { type: "drop", ...drag });
}

async function expectWholeRun(page) {
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("null-key");
  await expect(region(page, "Verdict")).toContainText("Tasks234");
  await expect(page.getByText("Log warning")).toHaveCount(0);
}

test("a rolling folder dropped on any page opens as one run", async ({ page, service, scratch }) => {
  // Its path is longer than a tar header holds, and not ASCII.
  const dropped = join(scratch, `größe-${"x".repeat(100)}`);
  await cp(rollingFolder, join(dropped, "eventlog_v2_local-1798909433669"), { recursive: true });
  await page.goto(`${service.url}#/rules`);
  await drop(page, [dropped]);
  await expectWholeRun(page);
});

test("a chosen folder, and its parts chosen one by one, each open as one run", async ({ page, service }) => {
  await page.goto(service.url);
  await choose(page, "Choose a folder", rollingFolder);
  await expectWholeRun(page);

  await page.getByRole("link", { name: "Upload" }).click();
  const parts = (await readdir(rollingFolder)).filter((name) => name.startsWith("events_"));
  await choose(
    page,
    "Choose files",
    parts.map((name) => join(rollingFolder, name)),
  );
  await expectWholeRun(page);
});

test("of several files, the refused one is named with its reason, also after a reload", async ({ page, service }) => {
  await page.goto(service.url);
  await expect(region(page, "Upload")).toBeVisible();
  await expectAccessible(page);
  await service.importLog(labelled("window"));
  await page.getByRole("link", { name: "Upload" }).click();
  await choose(page, "Choose files", [
    { name: "<b>notes.txt", mimeType: "text/plain", buffer: Buffer.from("shopping list\n") },
    { name: "window.zstd", mimeType: "application/zstd", buffer: await readFile(labelled("window")) },
  ]);
  const own = region(page, "Your uploads");
  await expect(own.getByRole("listitem").filter({ hasText: "<b>notes.txt" })).toContainText(
    /Failed.*not a Spark event log/,
  );
  await expect(own.getByRole("link", { name: "window" })).toBeVisible();
  await expect(own).toContainText("already stored");
  await expectAccessible(page);

  await page.reload();
  await page.getByRole("button", { name: "Refused" }).click();
  await expect(region(page, "All imports")).toContainText("not a Spark event log");
  await expect(region(page, "All imports")).not.toContainText("window.zstd");
});

test("each watched directory shows its state", async ({ page, scratch }) => {
  const watched = join(scratch, "logs");
  await mkdir(watched);
  await copyFile(labelled("window"), join(watched, "local-1.zstd"));
  await writeFile(join(watched, "local-2"), "not a log\n");
  const service = await startService({ args: ["--watch", watched] });
  try {
    await page.goto(`${service.url}#/upload`);
    const cells = dataRows(region(page, "Watched sources")).getByRole("cell");
    await expect(cells).toHaveText([watched, "Watching", /\d/, "1", "0", "1"]);
    await page.goto("about:blank");
  } finally {
    await service.stop();
  }
});

test("spoiled logs in a good folder are named and listed as refused", async ({ page, service, scratch }) => {
  const log = await readFile(labelled("window"));
  const files = {
    "good.zstd": log,
    empty: "",
    "cut.zstd": log.subarray(0, 40),
    wide: Buffer.from('\ufeff{"Event":"SparkListenerLogStart"}\n', "utf16le"),
    "README.txt": "Logs of last night\n",
  };
  for (const [name, bytes] of Object.entries(files)) await writeFile(join(scratch, name), bytes);
  await page.goto(`${service.url}#/upload`);
  await choose(page, "Choose a folder", scratch);
  await expect(region(page, "Your uploads")).toContainText("Partly refused");
  await page.getByRole("button", { name: "Refused" }).click();
  for (const panel of [region(page, "Your uploads"), region(page, "All imports")]) {
    for (const reason of [/empty is empty/, /cut.zstd is corrupt, or cut off/, /wide is UTF-16/])
      await expect(panel).toContainText(reason);
    await expect(panel).not.toContainText("README");
  }

  await region(page, "Your uploads").getByRole("link", { name: "window" }).click();
  await page.getByRole("button", { name: "Delete window" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(region(page, "Upload")).toBeVisible();
  await page.getByRole("link", { name: "Upload" }).click();
  await expect(page.getByText("deleted since")).toHaveCount(2);
  await expect(page.getByRole("link", { name: "window" })).toHaveCount(0);
});

test("an upload over the limit is listed as refused", async ({ page, scratch }) => {
  await writeFile(join(scratch, "settings.toml"), "[limits]\nupload_mib = 1\n");
  const service = await startService({ args: ["--config", join(scratch, "settings.toml")] });
  try {
    const body = Buffer.alloc(2 ** 20 + 1);
    expect((await fetch(`${service.url}api/v1/imports?name=huge`, { method: "POST", body })).status).toBe(413);
    await page.goto(`${service.url}#/upload?refused=true`);
    await expect(region(page, "All imports")).toContainText("is larger than the 1.0 MiB that an upload may have");
    await page.goto("about:blank");
  } finally {
    await service.stop();
  }
});

test("the upload page recovers from an outage by itself", async ({ page, service, problems }) => {
  await page.goto(`${service.url}#/rules`);
  await expect(page.getByRole("link", { name: /hot.key/i })).toBeVisible();
  await page.context().setOffline(true);
  await page.getByRole("link", { name: "Upload" }).click();
  await choose(page, "Choose files", labelled("window"));
  await expect(region(page, "Your uploads")).toContainText("cannot be reached");
  await expect(page.getByRole("alert")).toHaveCount(2);
  await page.context().setOffline(false);
  await expect(page.getByRole("alert")).toHaveCount(0);

  await page.route("**/imports/1", (route) => route.abort("internetdisconnected"));
  await page.getByRole("button", { name: "Send again" }).click();
  await expect(region(page, "Your uploads")).toContainText("will read it when it is back");
  await page.unroute("**/imports/1");
  await expect(region(page, "Your uploads").getByRole("link", { name: "window" })).toBeVisible();
  expect(problems.splice(0).filter((problem) => !problem.includes("DISCONNECTED"))).toEqual([]);
});
