// Text from a log is only ever text, in the service's pages and in a self-contained report.
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { executable, labelled } from "../support/programs.mjs";
import { dataRows, expect, expectAccessible, region, test } from "./support/test.js";

async function expectAwkwardTextAsText(page) {
  const tab = (name) => page.getByRole("navigation", { name: "Run" }).getByRole("link", { name }).click();
  const expectInert = async () => {
    await expect(page.locator("body :is(img, iframe), body i:not(:empty), main script")).toHaveCount(0);
    expect(await page.content()).not.toContain("LEAK");
    await expectAccessible(page);
  };
  await expect(region(page, "Timeline")).toBeVisible();
  await expectInert();
  await tab("Jobs");
  await expect(region(page, "Jobs")).toContainText("<img src=x onerror=alert(1)> 🔥");
  await expectInert();
  await tab("Queries");
  await region(page, "Queries").getByRole("link", { name: "<img src=x" }).click();
  await expect(page.getByRole("application")).toContainText("<i>größe</i>");
  await expectInert();
  await tab("Settings");
  await expect(region(page, "Spark properties")).toContainText("redacted)");
  await expectInert();
}

async function openReport(page, scratch, ...logs) {
  const file = join(scratch, "report.html");
  await writeFile(file, execFileSync(executable, ["analyze", "--format", "html", ...logs], { maxBuffer: 2 ** 24 }));
  await page.context().setOffline(true);
  await page.goto(pathToFileURL(file).href);
}

test("awkward text stays text in the service's pages", async ({ page, service }) => {
  await page.goto((await service.importLog(labelled("awkward-text"))).page);
  await expectAwkwardTextAsText(page);
});

test("awkward text stays text in a self-contained report", async ({ page, scratch }) => {
  await openReport(page, scratch, labelled("awkward-text"));
  await expectAwkwardTextAsText(page);
});

test("the policy refuses markup, should any get through", async ({ page, service, scratch, problems }) => {
  const inject = () => {
    const image = document.createElement("img");
    image.src = "data:,";
    try {
      image.setAttribute("onerror", "window.ran = true");
    } catch {
      return "refused";
    }
    return new Promise((done) => image.addEventListener("error", () => done(window.ran ? "ran" : "refused")));
  };
  await page.goto(service.url);
  await expect(region(page, "Upload")).toBeVisible();
  expect(await page.evaluate(inject)).toBe("refused");
  await openReport(page, scratch, labelled("awkward-text"));
  expect(await page.evaluate(inject)).toBe("refused");
  expect(problems.splice(0)).toEqual([expect.stringContaining("Trusted"), expect.stringContaining("Content Security")]);
});

test("a self-contained report of two runs lists them, and sorts its own tables", async ({ page, scratch }) => {
  await openReport(page, scratch, labelled("null-key"), labelled("window"));
  await page.getByRole("link", { name: "null-key" }).click();
  await region(page, "Timeline").getByRole("link").last().click();
  const tasks = region(page, "Tasks");
  const firstPartition = dataRows(tasks).first().getByRole("cell").nth(1);
  await expect(firstPartition).toHaveText("42");
  await tasks.getByRole("button", { name: "Partition" }).click();
  await tasks.getByRole("button", { name: "Next" }).click();
  await expect(firstPartition).toHaveText("25");
  await expect(page.getByRole("link", { name: "CSV" })).toHaveCount(0);
});

test("the service hands out the same report", async ({ page, service, scratch }) => {
  await page.goto((await service.importLog(labelled("window"))).page);
  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: "HTML" }).click();
  const download = await downloading;
  const file = join(scratch, download.suggestedFilename());
  await download.saveAs(file);
  await page.goto(pathToFileURL(file).href);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("window");
});
