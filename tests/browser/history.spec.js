import { once } from "node:events";
import { createServer } from "node:http";
import { labelled, startService } from "../support/programs.mjs";
import { dataRows, expect, expectAccessible, region, test } from "./support/test.js";

async function importNights(service) {
  let run;
  for (let night = 1; night <= 6; ++night) run = await service.importLog(labelled(`nightly-${night}`));
  return run;
}

test("from a pipeline to the night its skew began, and to the comparison", async ({ page, service }) => {
  await importNights(service);
  await page.goto(`${service.url}#/pipelines`);
  await expect(dataRows(page)).toHaveText([/orders_daily.*1 alert.*Hot key.*usually 12/]);
  await expectAccessible(page);

  await page.getByRole("link", { name: "orders_daily" }).click();
  await expect(region(page, "Verdict")).toContainText(/Skew in .*join.* began on .*the runtime followed/);
  await expect(region(page, "Duration").locator("rect.mark-culprit")).toHaveCount(1);
  await expect(region(page, "Operators").locator("rect.mark-culprit")).toHaveCount(2);
  await expect(region(page, "Operators").getByText("Onset")).toBeVisible();
  await expectAccessible(page);

  await region(page, "Runs").getByRole("link", { name: "Compare" }).first().click();
  const before = page.getByRole("combobox", { name: "Before" });
  await expect(before.locator(":checked")).toContainText("2026-12-04");
  await expect(region(page, "Findings")).toContainText(/New.*customer_id/);
  await expect(dataRows(region(page, "Stages")).first()).toContainText(/join.*\+\d/);
  await expectAccessible(page);

  await before.selectOption({ label: await before.getByRole("option", { name: "2026-12-01" }).textContent() });
  await page.reload();
  await expect(before.locator(":checked")).toContainText("2026-12-01");
});

test("a comparison puts the predicted saving beside the real one", async ({ page, service }) => {
  const before = await service.importLog(labelled("small-dimension"));
  const after = await service.importLog(labelled("small-dimension-broadcast"));
  await page.goto(`${service.url}#/compare?before=${before.id}&after=${after.id}`);
  await expect(region(page, "Findings")).toContainText(/Fixed.*Broadcast was predicted to save .*took .* less/);
});

test("a census names the hot key, to the last digit", async ({ page, service }) => {
  const run = await service.importLog(labelled("null-key"));
  const top = `[{"key": [null], "rows": 400000}, {"key": [9007199254740993], "rows": 20}]`;
  const body = `{"table": "events", "columns": ["customer_id"], "totalRows": 1000000, "top": ${top}}`;
  expect((await fetch(`${service.url}api/v1/pipelines/null-key/census`, { method: "POST", body })).ok).toBe(true);
  await page.goto(run.page);
  await expect(region(page, "Findings")).toContainText("Named by the censusNULL 40% of events");
  await page.getByRole("link", { name: "History" }).click();
  await expect(region(page, "Keys of events by customer_id").getByRole("term")).toHaveText([
    "NULL",
    "9007199254740993",
  ]);
});

test("an incident is delivered, acknowledged and muted, and a test is sent", async ({ page }) => {
  const received = [];
  const receiver = createServer(async (request, reply) => {
    received.push(JSON.parse(Buffer.concat(await request.toArray())).event);
    reply.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const service = await startService({ args: ["--webhook", `http://127.0.0.1:${receiver.address().port}/`] });
  try {
    await service.importLog(labelled("null-key"));
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto(`${service.url}#/alerts`);
    const incident = page.getByRole("article");
    await expect(incident).toContainText("customer_id");
    await expect(dataRows(region(page, "Messages"))).toHaveText([/null-key.*Sent/]);
    await expectAccessible(page);

    await page.getByRole("button", { name: "Send a test" }).click();
    await expect(dataRows(region(page, "Messages")).first()).toContainText(/Test:.*Sent/);
    expect(received).toEqual(["onset", "test"]);

    await incident.getByRole("link", { name: /^null-key took/ }).click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Incident 1");
    await incident.getByRole("button", { name: "Acknowledge" }).click();
    await expect(incident).toContainText("Acknowledged");
    await incident.getByRole("button", { name: "Mute for a day" }).click();
    await expect(incident).toContainText("Muted until");
    await incident.getByRole("button", { name: "Unmute" }).click();
    await expect(incident).not.toContainText("Muted until");
    await incident.getByRole("button", { name: "Close" }).click();
    await expect(incident).toContainText("It was closed by hand");
  } finally {
    await page.goto("about:blank");
    await service.stop();
    receiver.close();
  }
});
