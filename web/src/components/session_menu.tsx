// Shows a signed-in browser its rights, and lets it change or end them.
import { useEffect } from "preact/hooks";
import type { Session } from "../data/api";
import { request, useResource } from "../data/service";
import { session } from "../data/session";
import { useStore } from "../data/store";
import { useRoute } from "../route";
import { Action } from "./action";

// The fragment survives signing in, so the same page opens again.
export function ChangeToken({ label }: { label: string }) {
  useRoute();
  return (
    <a class="button" href={`?sign-in${location.hash}`}>
      {label}
    </a>
  );
}

export function SessionMenu() {
  const { data } = useResource<Session>("session");
  useEffect(() => data && session.set(data), [data]);
  const { signedIn, canWrite } = useStore(session);
  if (!signedIn) return null;
  const end = (path: string) => ({
    act: () => request(path, {}, { method: "DELETE" }),
    onDone: () => location.reload(),
  });
  return (
    <details class="session">
      <summary class="button">{canWrite ? "Signed in" : "Read-only"}</summary>
      <div class="panel">
        <p class="note">This browser signed in with a {canWrite ? "write" : "read"} token.</p>
        <ChangeToken label="Use another token" />
        <Action forReaders {...end("session")}>
          Sign out
        </Action>
        {canWrite && <Action {...end("sessions")}>Sign out all browsers</Action>}
      </div>
    </details>
  );
}
