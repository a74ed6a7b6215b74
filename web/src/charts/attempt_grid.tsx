// Partitions by try. One long red row is a partition that cannot fit; scattered cells are a bad machine or bad luck.
import { Scrolling } from "../components/layout";
import type { StageView, TaskTry } from "../data/api";
import { time, words } from "../format";
import { Legend } from "./plot";
import { tooltip } from "./tooltip";

function lookOf(attempt: TaskTry) {
  if (attempt.own) return { mark: "failed", sign: "×" };
  if (attempt.status === "SUCCESS") return { mark: "passed", sign: "✓" };
  return attempt.status === "KILLED"
    ? { mark: "killed", sign: "–" }
    : { mark: attempt.status.toLowerCase(), sign: "…" };
}

function Try({ attempt }: { attempt: TaskTry }) {
  const { mark, sign } = lookOf(attempt);
  const lines = [
    `Task ${attempt.taskId}: ${attempt.reason ?? words(attempt.status)}`,
    `${time(attempt.durationMs)} on executor ${attempt.executorId}`,
    attempt.first && "The first failure",
    attempt.error,
  ];
  return (
    <span
      class={`try mark-${mark} ${attempt.first ? "first" : ""}`}
      role="img"
      aria-label={lines.filter(Boolean).join(". ")}
      {...tooltip(() => lines)}
    >
      {sign}
    </span>
  );
}

export function AttemptGrid({ partitions }: Pick<StageView["retries"], "partitions">) {
  const tries = partitions.flatMap((row) => row.tries);
  const stageAttempts = [...new Set(tries.map((attempt) => attempt.stageAttemptId))].sort((a, b) => a - b);
  const has = (mark: string) => tries.some((attempt) => lookOf(attempt).mark === mark);
  return (
    <figure>
      <Scrolling label="Tries at each partition">
        <table class="attempt-grid">
          <thead>
            <tr>
              <th scope="col">Partition</th>
              {stageAttempts.map((id) => (
                <th key={id} scope="col">
                  Attempt {id}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {partitions.map((row) => (
              <tr key={row.partition}>
                <th scope="row">{row.partition}</th>
                {stageAttempts.map((id) => (
                  <td key={id}>
                    {row.tries.map(
                      (attempt, at) => attempt.stageAttemptId === id && <Try key={at} attempt={attempt} />,
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
      <Legend
        entries={{
          failed: has("failed") && "Failed (the first is ringed)",
          killed: has("killed") && "Fetch failure, output lost or killed",
          passed: has("passed") && "Succeeded",
          running: has("running") && "Running",
          unfinished: has("unfinished") && "Unfinished",
        }}
      />
    </figure>
  );
}
