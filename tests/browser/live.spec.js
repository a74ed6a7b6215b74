// A run that is still going on, and one that only looks so.
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startService } from "../support/programs.mjs";
import { endOfLongestTask, rerunOf, writeLog } from "./support/logs.js";
import { dataRows, expect, region, test as base } from "./support/test.js";

const test = base.extend({
  alertSettings: ["stuck_seconds = 3600", { option: true }],
  service: async ({ scratch, alertSettings }, use) => {
    const [watched, config] = [join(scratch, "logs"), join(scratch, "settings.toml")];
    await mkdir(watched);
    await writeFile(config, `[server]\npoll_seconds = 0.1\n[alerts]\n${alertSettings}\n`);
    const service = await startService({ args: ["--watch", watched, "--config", config] });
    const watches = async () => (await (await fetch(`${service.url}api/v1/watches`)).json()).items[0].state;
    await expect.poll(watches).toBe("watching");
    await use(Object.assign(service, { watched }));
    await service.stop();
  },
});

const stateOfRun = (page) => page.locator(".run-header .status");

// Gives a function that writes the rest of the log.
async function writeUntilLastTask(service, id, startEpoch = Date.now() - 60_000) {
  const lines = rerunOf("small-dimension", id, startEpoch);
  const end = endOfLongestTask(lines);
  const path = await writeLog(join(service.watched, `${id}.inprogress`), lines.slice(0, end));
  await expect.poll(async () => (await fetch(`${service.url}api/v1/applications/${id}`)).status).toBe(200);
  return () => appendFile(path, lines.slice(end).join(""));
}

test("a running application is Running on every page, and every page follows it", async ({ page, service }) => {
  const finish = await writeUntilLastTask(service, "app-live");
  await page.goto(service.url);
  await page.getByLabel("State").selectOption("running");
  await expect(dataRows(page)).toHaveText([/app-live\s*Running/]);
  await page.getByRole("link", { name: "Pipelines" }).click();
  await expect(dataRows(region(page, "Pipelines"))).toHaveText([/Running/]);
  await page.getByRole("link", { name: "small-dimension" }).first().click();
  await expect(region(page, "Verdict")).toContainText("The latest run is still going on.");
  await expect(dataRows(region(page, "Runs"))).toHaveText([/Running/]);

  const open = async (path) => {
    const tab = await page.context().newPage();
    await tab.goto(`${service.url}#/runs/app-live${path}`);
    await expect(stateOfRun(tab)).toHaveText("Running");
    return tab;
  };
  const views = `${service.url}api/v1/applications/app-live/views`;
  const { stageId } = (await (await fetch(`${views}/overview`)).json()).timeline.stages.at(-1);
  const { queryId } = await (await fetch(`${views}/stages/${stageId}/0`)).json();
  const tabs = [];
  for (const path of ["/stages", "/executors", `/queries/${queryId}`, `/stages/${stageId}/0`])
    tabs.push(await open(path));
  const going = (tab) => tab.locator("main .status").filter({ hasText: /Active|Running/ });
  for (const tab of tabs) await expect(going(tab).nth(1)).toBeVisible();

  await finish();
  for (const tab of tabs) {
    await expect(stateOfRun(tab)).toHaveText("Succeeded");
    await expect(going(tab)).toHaveCount(0);
    await tab.close();
  }
});

test("a log from 2022 is not Running, and neither are its tasks", async ({ page, service }) => {
  await writeUntilLastTask(service, "app-old", Date.UTC(2022, 2, 1));
  await page.goto(service.url);
  await expect(dataRows(page)).toHaveText([/app-old\s*Incomplete/]);
  await page.getByRole("link", { name: "small-dimension" }).click();
  await expect(stateOfRun(page)).toHaveText("Incomplete");
  await region(page, "Timeline").getByRole("link").last().click();
  await expect(dataRows(region(page, "Tasks")).first()).toContainText("Unfinished");
  await expect(page.locator(".page-header")).toContainText("1 unfinished");
  await expect(page.locator("main")).not.toContainText(/running|active/i);
});

test.describe(() => {
  test.use({ alertSettings: "stuck_seconds = 0.01" });

  test("a stuck stage is a finding on every page, and links to its incident", async ({ page, service }) => {
    await writeUntilLastTask(service, "app-stuck");
    const stuck = /has shown no finished task/;
    await page.goto(service.url);
    await page.getByLabel("Rule").selectOption("stuck-stage");
    await expect(dataRows(page)).toHaveText([stuck], { timeout: 30_000 });
    await page.goto(`${service.url}#/pipelines/small-dimension`);
    await expect(region(page, "Verdict")).toContainText(stuck);
    await page.goto(`${service.url}#/runs/app-stuck`);
    const clock = region(page, "Findings").getByRole("timer");
    await expect(clock).not.toHaveText(await clock.innerText());
    await page.getByRole("link", { name: "Incident 1" }).click();
    await expect(page.getByRole("article")).toContainText("Running now");
  });
});
