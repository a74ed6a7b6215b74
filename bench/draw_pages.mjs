// Times the largest pages in Chromium, from opening the address to the frame that shows them.
// Usage: node bench/draw_pages.mjs, after scripts/test. It needs about 150 MB in the temporary folder.
import { execFileSync } from "node:child_process";
import { createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { chromium, launchOptions } from "../tests/browser/support/chromium.js";
import { executable, scratchFolder, startService } from "../tests/support/programs.mjs";
import { largePlanLog, manyStagesLog, wideStageLog } from "./made_logs.mjs";

const rounds = 5;
const taskRows = '[aria-label="Tasks"] tbody tr';

// Each page is drawn once all of its selectors match.
const logs = [
  {
    name: "1,000,000 tasks",
    lines: wideStageLog(1_000_000),
    pages: [
      { name: "stage", path: "/stages/0/0", drawn: [".plot circle", ".lane rect", taskRows] },
      { name: "report", path: "", drawn: [".core-use path"] },
    ],
  },
  {
    name: "100,000 stages",
    lines: manyStagesLog(100_000),
    pages: [
      { name: "report", path: "", drawn: [".core-use path"] },
      { name: "stage list", path: "/stages", drawn: ["tbody tr"] },
    ],
  },
  {
    name: "2,000 operators",
    lines: largePlanLog(2000),
    pages: [{ name: "plan", path: "/queries/0", drawn: [".operator", ".minimap path"] }],
  },
];

function* inBatches(lines) {
  let batch = "";
  for (const line of lines) {
    batch += line;
    if (batch.length < 2 ** 20) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}

async function timeToDraw(browser, address, selectors) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 860 } });
  await page.goto(address, { waitUntil: "commit" });
  const ms = await page.evaluate(async (wanted) => {
    const nextFrame = () => new Promise(requestAnimationFrame);
    while (!wanted.every((selector) => document.querySelector(selector))) {
      const problem = document.querySelector("[role=alert]");
      if (problem) throw new Error(problem.textContent);
      await nextFrame();
    }
    await nextFrame();
    return performance.now();
  }, selectors);
  await page.close();
  return ms;
}

// The service keeps slow replies, so each is timed in a new process: once as it starts, and once with the run loaded.
async function timePage(browser, service, run, { path, drawn }, loaded) {
  const times = [];
  for (let round = 0; round < rounds; ++round) {
    await service.restart();
    if (loaded) await fetch(`${service.url}api/v1/applications/${run.id}/views/settings`);
    times.push(await timeToDraw(browser, `${service.url}#/runs/${run.id}${path}`, drawn));
  }
  times.sort((left, right) => left - right);
  return `${times[Math.floor(rounds / 2)].toFixed(0)} (${times.at(-1).toFixed(0)})`;
}

const folder = await scratchFolder();
const service = await startService();
const browser = await chromium.launch(launchOptions());
try {
  console.log(`Milliseconds: the median of ${rounds}, and the slowest.`);
  const results = [];
  for (const log of logs) {
    const file = join(folder, "log.gz");
    await pipeline(inBatches(log.lines), createGzip({ level: 1 }), createWriteStream(file));
    const run = await service.importLog(file);
    const html = execFileSync(executable, ["analyze", "--format", "html", file], { maxBuffer: 2 ** 30 });
    for (const page of log.pages) {
      results.push({
        log: log.name,
        page: page.name,
        "run in memory": await timePage(browser, service, run, page, true),
        "after a restart": await timePage(browser, service, run, page, false),
        "HTML file, KiB": Math.round(html.length / 1024),
      });
    }
  }
  console.table(results);
} finally {
  await browser.close();
  await service.stop();
  await rm(folder, { recursive: true });
}
