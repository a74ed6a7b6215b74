// The pieces that pages are laid out with, and their loading, empty and error states.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { SignedOut, type Loading } from "../data/load";
import { capitalised } from "../format";
import type { Tone } from "./badges";
import { Icon } from "./icon";
import { Prose } from "./text";

interface Parent {
  children?: ComponentChildren;
}

const toneIcons = { good: "check", info: "info", plain: "info", warning: "alert", critical: "alert" } as const;

export function useTitle(title: string | null) {
  useEffect(() => {
    if (title !== null) document.title = `${title} · Skewscope`;
  }, [title]);
}

interface PanelProps extends Parent {
  title: string;
  note?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Panel({ title, note, actions, children }: PanelProps) {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p class="note">{note}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export function Notice({ tone, children }: Parent & { tone: Tone }) {
  return (
    <div class={`notice tone-${tone}`} role={tone === "critical" ? "alert" : undefined}>
      <Icon name={toneIcons[tone]} />
      <div>{children}</div>
    </div>
  );
}

// The one sentence that a page is for.
export function Headline({ tone, text, children }: Parent & { tone: Tone; text: string }) {
  return (
    <section class={`verdict tone-${tone}`} aria-label="Verdict">
      <h2>
        <Icon name={toneIcons[tone]} />
        <span>
          <Prose text={text} />
        </span>
      </h2>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Parent & { title: string }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loaded<Data>({ from, children }: { from: Loading<Data>; children: (data: Data) => ComponentChildren }) {
  return (
    <>
      {from.error && (
        <Notice tone="critical">
          {capitalised(from.error.message)}{" "}
          {from.error instanceof SignedOut ? (
            <button class="link" onClick={() => location.reload()}>
              Sign in
            </button>
          ) : (
            <button class="link" onClick={from.reload}>
              Try again
            </button>
          )}
        </Notice>
      )}
      {from.data !== undefined && children(from.data)}
      {from.data === undefined && !from.error && (
        <div class="loading" role="status">
          Loading…
        </div>
      )}
    </>
  );
}

export function Stat({ label, note, tone, children }: Parent & { label: string; note?: string; tone?: Tone }) {
  return (
    <div class={tone ? `stat tone-${tone}` : "stat"}>
      <dt>{label}</dt>
      <dd>
        {children}
        {note && <small>{note}</small>}
      </dd>
    </div>
  );
}

// Its content is drawn only while open, so a hundred closed findings cost nothing.
export function Fold(props: Parent & { summary: ComponentChildren; open?: boolean; class?: string }) {
  const [open, setOpen] = useState(props.open ?? false);
  return (
    <details class={`fold ${props.class ?? ""}`} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {props.summary}
      </summary>
      {open && props.children}
    </details>
  );
}

// A wide table scrolls on its own, and has to be reachable for a keyboard to do that.
export function Scrolling({ label, busy, children }: Parent & { label: string; busy?: boolean }) {
  return (
    <div class="scrolling" role="group" aria-label={label} aria-busy={busy} tabIndex={0}>
      {children}
    </div>
  );
}
