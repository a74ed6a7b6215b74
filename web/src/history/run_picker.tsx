// Chooses one side of a comparison, from the latest runs or from those that match a search.
import { useState } from "preact/hooks";
import type { RunMention } from "../data/api";
import { useResource } from "../data/service";
import type { Listing } from "../data/source";
import { date, time } from "../format";
import { runLink, setParams, useRoute } from "../route";

const describe = (run: RunMention) => `${run.name} · ${date(run.startTimeEpoch)} · ${time(run.durationMs)}`;

export function RunPicker({ side, title, run }: { side: "before" | "after"; title: string; run?: RunMention }) {
  const [q, setSearch] = useState("");
  const askedId = useRoute().params[side];
  const found = useResource<Listing<RunMention>>("runs", { q, limit: 50 }).data?.items ?? [];
  const others = found.filter((other) => !run || runLink(other) !== runLink(run));
  const choose = (address: string) => {
    const chosen = others.find((other) => runLink(other) === address);
    if (chosen) setParams({ [side]: chosen.id, [`${side}Attempt`]: chosen.attemptId });
  };
  return (
    <section class="panel run-picker" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {run && <a href={runLink(run)}>Open its report</a>}
      </header>
      <div class="actions">
        <select
          aria-label={`${title} run`}
          value={run ? runLink(run) : ""}
          onChange={(event) => choose(event.currentTarget.value)}
        >
          <option value={run ? runLink(run) : ""}>{run ? describe(run) : (askedId ?? "Choose a run")}</option>
          {others.map((other) => (
            <option key={runLink(other)} value={runLink(other)}>
              {describe(other)}
            </option>
          ))}
        </select>
        <input
          type="search"
          aria-label="Narrow the list"
          placeholder="Narrow the list"
          value={q}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </div>
    </section>
  );
}
