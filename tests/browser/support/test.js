// Playwright's test, with a service of its own, and failing at any console error or request to another origin.
import { rm } from "node:fs/promises";
import { test as base, expect } from "@playwright/test";
import axe from "axe-core";
import { scratchFolder, startService } from "../../support/programs.mjs";

export { expect };

export const test = base.extend({
  serviceOptions: [{}, { option: true }],

  service: async ({ serviceOptions }, use) => {
    const service = await startService(serviceOptions);
    await use(service);
    await service.stop();
  },

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  scratch: async ({}, use) => {
    const folder = await scratchFolder();
    await use(folder);
    await rm(folder, { recursive: true });
  },

  // A test that provokes an error takes it out of this list. The page closes before the service stops.
  problems: [
    async ({ page, service }, use) => {
      const problems = [];
      page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("dialog", (dialog) => problems.push(`a dialog opened: ${dialog.message()}`));
      page.on("request", (request) => {
        const { protocol, hostname } = new URL(request.url());
        const isOwn = !protocol.startsWith("http") || hostname === new URL(service.url).hostname;
        if (!isOwn) problems.push(`a request went to ${hostname}`);
      });
      await use(problems);
      expect(problems).toEqual([]);
      await page.close();
    },
    { auto: true },
  ],
});

export const region = (page, name) => page.getByRole("region", { name, exact: true });

export const dataRows = (within) => within.locator("tbody tr");

// No serious or critical violation of axe-core's rules, and nothing wider than the window.
export async function expectAccessible(page) {
  await expect(page.locator(".loading")).toHaveCount(0);
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}
