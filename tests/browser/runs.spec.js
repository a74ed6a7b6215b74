import { once } from "node:events";
import { createServer, request } from "node:http";
import { labelled } from "../support/programs.mjs";
import { dataRows, expect, expectAccessible, region, test } from "./support/test.js";

const names = (page) => page.locator(".run-name a");

test("runs are searched, sorted and deleted, and the URL holds the view", async ({ page, service }) => {
  for (const name of ["nightly-5", "nightly-6", "window"]) await service.importLog(labelled(name));
  await page.goto(service.url);
  await expect(names(page)).toHaveCount(3);

  await page.getByRole("searchbox").fill("ORDERS_daily");
  await expect(names(page)).toHaveCount(2);
  await page.getByRole("button", { name: "Duration" }).click();
  await page.getByRole("button", { name: "Duration" }).click();
  await page.reload();
  await expect(names(page)).toHaveText(["orders_daily_2026-12-05", "orders_daily_2026-12-06"]);

  await page.getByRole("button", { name: "Delete orders_daily_2026-12-05" }).click();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Keep" }).click();
  await page.getByRole("button", { name: "Delete orders_daily_2026-12-06" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(names(page)).toHaveText(["orders_daily_2026-12-05"]);

  await page.getByLabel("State").selectOption("failed");
  await expect(page.getByText("No runs match")).toBeVisible();
});

test("a task table is sorted, paged and exported", async ({ page, service }) => {
  await page.goto(`${(await service.importLog(labelled("null-key"))).page}/stages/6/0`);
  const tasks = region(page, "Tasks");
  const firstPartition = dataRows(tasks).first().getByRole("cell").nth(1);
  await expect(firstPartition).toHaveText("42");
  await tasks.getByRole("button", { name: "Partition" }).click();
  await expect(firstPartition).toHaveText("0");
  await tasks.getByRole("button", { name: "Last" }).click();
  await expect(firstPartition).toHaveText("175");
  await expect(tasks).toContainText("176–200 of 200");

  const downloading = page.waitForEvent("download");
  await tasks.getByRole("link", { name: "CSV" }).click();
  expect((await downloading).suggestedFilename()).toMatch(/^local-\d+-stages-6-0-tasks\.csv$/);
  const lines = (await (await (await downloading).createReadStream()).toArray()).join("").trim().split("\n");
  expect(lines.map((line) => line.split(",")[1])).toEqual(['"partition"', ...Array.from(Array(200).keys(), String)]);
});

test("the timeline zooms to what is dragged over", async ({ page, service }) => {
  await page.goto((await service.importLog(labelled("null-key"))).page);
  const stages = region(page, "Timeline").getByRole("link");
  await expect(stages).toHaveCount(7);
  const cores = page.locator(".zoomable");
  const { width } = await cores.boundingBox();
  await cores.dragTo(cores, { sourcePosition: { x: width * 0.6, y: 9 }, targetPosition: { x: width * 0.9, y: 9 } });
  await expect(stages).toHaveCount(1);
  await page.getByRole("button", { name: "Whole run" }).click();
  await expect(stages).toHaveCount(7);
});

test("a missing run and a stopped service are explained", async ({ page, service, problems }) => {
  await page.goto(`${service.url}#/runs/nothing`);
  await expect(page.getByRole("alert")).toContainText("No application nothing");
  await page.goto(`${service.url}#/nowhere`);
  await expect(page.getByText("There is no page at this address")).toBeVisible();

  await page.context().setOffline(true);
  await page.getByRole("link", { name: "Rules" }).click();
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await page.context().setOffline(false);
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("link", { name: /hot.key/i })).toBeVisible();
  expect(problems.splice(0).filter((problem) => !/404|DISCONNECTED/.test(problem))).toEqual([]);
});

test("the pages work behind a path prefix", async ({ page, service }) => {
  await service.importLog(labelled("window"));
  const prefix = "/tools/skewscope/";
  const proxy = createServer(({ url, headers }, reply) => {
    if (!url.startsWith(prefix)) return reply.writeHead(404).end();
    const forward = (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    request(service.url + url.slice(prefix.length), { headers }, forward).end();
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  try {
    await page.goto(`http://127.0.0.1:${proxy.address().port}${prefix}`);
    await names(page).click();
    await region(page, "Timeline").getByRole("link").last().click();
    await expect(region(page, "Percentiles")).toBeVisible();
    await expect(dataRows(region(page, "Tasks")).first()).toBeVisible();
  } finally {
    proxy.close();
  }
});
