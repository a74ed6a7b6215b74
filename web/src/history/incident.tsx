// One incident, with what can be done about it.
import { Action } from "../components/action";
import { Badge } from "../components/badges";
import { Prose } from "../components/text";
import type { Incident } from "../data/api";
import { request } from "../data/service";
import { date, words } from "../format";
import { compareLink, link, runLink, type Params } from "../route";

const daySeconds = 86_400;

export function IncidentCard({ incident, onChange }: { incident: Incident; onChange: () => void }) {
  const { id, pipeline, applicationId, attemptId, acknowledged, mutedUntilEpoch, resolvedEpoch } = incident;
  const firing = incident.status === "firing";
  // Only a recovery says that the trouble is over.
  const recovered = incident.resolution === "recovered";
  const ending = recovered ? "resolved" : "closed";
  const endTone = recovered ? "good" : "plain";
  const run = applicationId === null ? null : { id: applicationId, attemptId };
  const switchTo = (label: string, name: string, on: boolean, params?: Params) => (
    <Action
      act={() => request(`incidents/${id}/${name}`, params, { method: on ? "POST" : "DELETE" })}
      onDone={onChange}
    >
      {label}
    </Action>
  );
  return (
    <article class={`panel incident tone-${firing ? incident.severity : endTone}`}>
      <h2>
        <Badge tone={firing ? incident.severity : endTone}>{words(firing ? incident.topic : ending)}</Badge>{" "}
        <a href={link(["alerts", id])}>{incident.headline}</a>{" "}
        {firing && incident.live && <Badge tone="info">Running now</Badge>}{" "}
        {firing && acknowledged && <Badge tone="plain">Acknowledged</Badge>}{" "}
        {mutedUntilEpoch !== null && <Badge tone="plain">Muted until {date(mutedUntilEpoch)}</Badge>}
      </h2>
      <p>
        <Prose text={[incident.summary, incident.context, firing && incident.advice].filter(Boolean).join(" ")} />
      </p>
      <p class="dotted">
        <span>First seen {date(incident.firstSeenEpoch)}</span>
        <span>Last seen {date(incident.lastSeenEpoch)}</span>
        {!firing && resolvedEpoch !== null && (
          <span>
            {words(ending)} {date(resolvedEpoch)}
          </span>
        )}
      </p>
      <div class="actions">
        {run && (
          <>
            <a class="button" href={runLink(run)}>
              Report
            </a>
            <a class="button" href={compareLink(run)}>
              Compare
            </a>
            <a class="button" href={link(["pipelines", pipeline])}>
              Pipeline
            </a>
          </>
        )}
        <span class="end" />
        {firing && switchTo(acknowledged ? "Take back" : "Acknowledge", "acknowledge", !acknowledged)}
        {firing && switchTo("Close", "close", true)}
        {mutedUntilEpoch === null ? (
          <>
            {switchTo("Mute for a day", "mute", true, { seconds: daySeconds })}
            {switchTo("Mute for a week", "mute", true, { seconds: 7 * daySeconds })}
          </>
        ) : (
          switchTo("Unmute", "mute", false)
        )}
      </div>
    </article>
  );
}
