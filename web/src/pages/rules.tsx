// The catalogue of rules, and each one's page.
import { Loaded, useTitle } from "../components/layout";
import { Markdown } from "../components/markdown";
import { useLoad } from "../data/load";
import { useSource } from "../data/source";
import { capitalised, words } from "../format";
import { link } from "../route";

export function RulesPage() {
  useTitle("Rules");
  const source = useSource();
  return (
    <>
      <h1>
        Rules <small>What every run is checked for</small>
      </h1>
      <Loaded from={useLoad("rules", (signal) => source.rules(signal))}>
        {(rules) => (
          <ul class="rule-cards">
            {rules.map((rule) => (
              <li key={rule.id}>
                <a class="panel" href={link(["rules", rule.id])}>
                  <b>{words(rule.id)}</b>
                  {capitalised(rule.summary)}
                </a>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </>
  );
}

export function RulePage({ id }: { id: string }) {
  useTitle(words(id));
  const source = useSource();
  return (
    <Loaded from={useLoad(id, (signal) => source.rule(id, signal))}>
      {({ page = "" }) => <Markdown text={page} />}
    </Loaded>
  );
}
