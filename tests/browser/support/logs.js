// The fixtures' logs as other runs, at other times.
import { execFileSync } from "node:child_process";
import { rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { labelled } from "../../support/programs.mjs";

// The log's lines, each with its end of line, under another id and moved to that start.
export function rerunOf(name, id, startEpoch, appName) {
  const text = execFileSync("zstd", ["-dc", labelled(name)], { encoding: "utf8", maxBuffer: Infinity });
  const started = Number(/"App ID":"[^"]*","Timestamp":(\d+)/.exec(text)[1]);
  const moved = (time) => (Math.abs(time - started) < 3_600_000 ? time - started + startEpoch : time);
  return text
    .replace(/(?<=":)\d{13}\b/g, (time) => moved(Number(time)))
    .replace(/(?<="App ID":")[^"]*/, id)
    .replace(/(?<="App Name":")[^"]*/, (own) => appName ?? own)
    .split(/(?<=\n)/);
}

// It appears whole, so that no scan sees half of it.
export async function writeLog(path, lines) {
  const hidden = join(dirname(path), `.${basename(path)}`);
  await writeFile(hidden, lines.join(""));
  await rename(hidden, path);
  return path;
}

// Where the log stands while the longest task is the only one left of its stage.
export function endOfLongestTask(lines) {
  const durationOf = (line) => {
    const task = line.includes('"SparkListenerTaskEnd"') && JSON.parse(line)["Task Info"];
    return task ? task["Finish Time"] - task["Launch Time"] : 0;
  };
  const durations = lines.map(durationOf);
  return durations.indexOf(Math.max(...durations));
}
