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
