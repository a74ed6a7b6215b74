// What is around every page: the bar at the top, the theme, and focus after moving to another page.
import type { ComponentChildren } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { Tooltip } from "../charts/tooltip";
import { asError } from "../data/load";
import { preference, useStore } from "../data/store";
import { link, useRoute } from "../route";
import { Icon } from "./icon";
import { Notice } from "./layout";

const chosenTheme = preference("theme", "");

function ThemeButton() {
  const theme = useStore(chosenTheme);
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
  }, [theme]);
  const switchTheme = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (theme || system) === "dark" ? "light" : "dark";
    chosenTheme.set(next === system ? "" : next);
  };
  return (
    <button class="quiet" aria-label="Switch between light and dark" title="Light or dark" onClick={switchTheme}>
      <Icon name="theme" />
    </button>
  );
}

function Guard({ page, children }: { page: string; children: ComponentChildren }) {
  const [thrown, reset] = useErrorBoundary(console.error) as [unknown, () => void];
  const latestReset = useRef(reset);
  useLayoutEffect(() => latestReset.current(), [page]);
  if (!thrown) return <>{children}</>;
  return <Notice tone="critical">This page could not be drawn: {asError(thrown).message}</Notice>;
}

interface ShellProps {
  sections: Record<string, string>;
  menu?: ComponentChildren;
  children: ComponentChildren;
}

export function Shell({ sections, menu, children }: ShellProps) {
  const { segments } = useRoute();
  const main = useRef<HTMLElement>(null);
  const page = link(segments);
  const firstPage = useRef<string | null>(page);
  useLayoutEffect(() => {
    if (firstPage.current === page) return;
    firstPage.current = null;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [page]);

  return (
    <>
      <header class="top-bar">
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <a class="brand" href={link([])} aria-label="Skewscope">
          <span>Skewscope</span>
        </a>
        <nav aria-label="Main">
          {Object.entries(sections).map(([section, title]) => (
            <a key={section} href={link([section])} aria-current={(segments[0] ?? "runs") === section && "page"}>
              {title}
            </a>
          ))}
        </nav>
        {menu}
        <ThemeButton />
      </header>
      <main ref={main} tabIndex={-1}>
        <Guard key={link(segments.slice(0, 2))} page={page}>
          {children}
        </Guard>
      </main>
      <Tooltip />
    </>
  );
}
