// A run's settings: those that bear on skew first, with the values that were in effect.
import { Badge } from "../components/badges";
import { Search } from "../components/controls";
import { Empty, Fold, Loaded, Panel } from "../components/layout";
import type { SettingsView } from "../data/api";
import { useView } from "../data/source";
import { count } from "../format";
import { useRoute } from "../route";

type Entry = [key: string, value: string, isDefault?: boolean];

export function SettingsTable({ label, entries }: { label: string; entries: Entry[] }) {
  if (entries.length === 0) return <Empty title="No settings to show" />;
  return (
    <table class="settings" aria-label={label}>
      <tbody>
        {entries.map(([key, value, isDefault]) => (
          <tr key={key}>
            <th scope="row">{key}</th>
            <td>
              {value}{" "}
              {isDefault !== undefined && (
                <Badge tone={isDefault ? "plain" : "info"}>{isDefault ? "default" : "set"}</Badge>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function SettingsPage() {
  const { q = "" } = useRoute().params;
  const matching = (entries: Entry[]) =>
    entries.filter(([key, value]) => `${key} ${value}`.toLowerCase().includes(q.toLowerCase()));
  return (
    <Loaded from={useView<SettingsView>("settings")}>
      {({ skewSettings, settings, environment }) => (
        <>
          <div class="toolbar">
            <Search label="Search settings" value={q} />
          </div>
          <Panel
            title="Settings that bear on skew"
            note="As the application had them. A query's page shows its own changes."
          >
            <SettingsTable
              label="Skew settings"
              entries={matching(skewSettings.map(({ key, value, isDefault }) => [key, value, isDefault]))}
            />
          </Panel>
          <Panel title="Spark properties" note="Secrets are redacted.">
            <SettingsTable label="Spark properties" entries={matching(Object.entries(settings))} />
          </Panel>
          {Object.entries(environment).map(([section, values]) => {
            const entries = matching(Object.entries(values));
            const title = (
              <h2>
                {section} <small>{count(entries.length)}</small>
              </h2>
            );
            return (
              entries.length > 0 && (
                <Fold key={section} class="panel" summary={title}>
                  <SettingsTable label={section} entries={entries} />
                </Fold>
              )
            );
          })}
        </>
      )}
    </Loaded>
  );
}
