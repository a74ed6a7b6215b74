// The system's Chromium, for the tests and the benchmark.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export { chromium } from "@playwright/test";

export function launchOptions() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("No chromium on PATH. Run scripts/setup test, or set CHROMIUM.");
  return { executablePath, args: ["--disable-gpu", "--disable-quic"] };
}
