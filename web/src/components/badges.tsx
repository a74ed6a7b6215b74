import type { ComponentChildren } from "preact";
import type { Severity } from "../data/api";
import { ratio, words } from "../format";

export type Tone = Severity | "good" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

const statusTones: Record<string, Tone> = {
  succeeded: "good",
  success: "good",
  complete: "good",
  completed: "good",
  done: "good",
  watching: "good",
  sent: "good",
  pending: "warning",
  abandoned: "warning",
  error: "critical",
  failed: "critical",
  killed: "warning",
  running: "info",
  active: "info",
  unfinished: "warning",
};

export function Status({ status }: { status: string }) {
  return <span class={`status tone-${statusTones[status.toLowerCase()] ?? "plain"}`}>{words(status)}</span>;
}

const dataSkewCauses = ["hot-key", "few-keys", "single-partition", "uneven-input", "row-explosion"];

export const causeTone = (cause: string): Tone => (dataSkewCauses.includes(cause) ? "critical" : "warning");

export function CauseBadge({ cause }: { cause: string }) {
  return <Badge tone={causeTone(cause)}>{words(cause)}</Badge>;
}

const bandTones: Record<string, Tone> = { uneven: "info", "worth-fixing": "warning", extreme: "critical" };

export function RatioBadge({ value, band }: { value: number; band: string }) {
  const tone = bandTones[band];
  return (
    <span class={tone && `badge tone-${tone}`} title={words(band)}>
      {ratio(value)}
    </span>
  );
}

export const NotReported = () => <span class="muted">not reported</span>;
