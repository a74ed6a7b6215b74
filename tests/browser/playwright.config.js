import { defineConfig } from "@playwright/test";
import { launchOptions } from "./support/chromium.js";

export default defineConfig({
  outputDir: "../../build/tests/browser/results",
  reporter: "list",
  workers: 2,
  forbidOnly: true,
  // Limits that only a fault reaches, even on a busy machine.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { launchOptions: launchOptions(), viewport: { width: 1366, height: 860 }, screenshot: "only-on-failure" },
});
