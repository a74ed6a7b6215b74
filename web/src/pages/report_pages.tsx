// The pages that the service and a self-contained report both have.
import type { ComponentProps } from "preact";
import { useRoute } from "../route";
import { NotFound } from "./not_found";
import { RulePage, RulesPage } from "./rules";
import { RunPage } from "./run";
import { RunsPage } from "./runs";

export function ReportPages(runList: ComponentProps<typeof RunsPage>) {
  const [section = "runs", id, ...rest] = useRoute().segments;
  if (section === "runs") return id === undefined ? <RunsPage {...runList} /> : <RunPage id={id} rest={rest} />;
  if (section === "rules") return id === undefined ? <RulesPage /> : <RulePage id={id} />;
  return <NotFound />;
}
