// Prose and code. All of it becomes text nodes: nothing from a log is ever parsed as HTML.
import { useEffect, useRef, useState } from "preact/hooks";
import { withLocalDates } from "../format";
import { Icon } from "./icon";

// A line does not break between a number and its unit.
const unbroken = (text: string) => text.replace(/(\d) (?=(?:ms|s|min|h|[KMGTP]iB|B)\b)/g, "$1\u00a0");

// The analyzer puts names from the log between backticks.
export function Prose({ text }: { text: string }) {
  return (
    <>
      {text
        .split(/`([^`]*)`/)
        .map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : unbroken(withLocalDates(part))))}
    </>
  );
}

export const plain = (prose: string) => prose.replaceAll("`", "");

const commentMarks: Record<string, string> = { pyspark: "#", python: "#", conf: "#", sql: "--", scala: "//" };

// Comments and quoted text are all that a snippet needs set apart to be read at a glance.
function highlighted(code: string, language: string) {
  const mark = commentMarks[language];
  if (!mark) return code;
  const tokens = new RegExp(String.raw`(${mark}.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')`);
  return code.split(tokens).map((part, at) =>
    at % 2 === 0 ? (
      part
    ) : (
      <span key={at} class={part.startsWith(mark) ? "comment" : "quoted"}>
        {part}
      </span>
    ),
  );
}

const copiedNoticeMs = 2000;

export function CodeBlock({ code, language = "", label }: { code: string; language?: string; label: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [result, setResult] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(setResult, copiedNoticeMs, null);
    return () => clearTimeout(timer);
  }, [result]);

  const copy = async () => {
    try {
      await navigator.clipboard.writeText(code);
      setResult("Copied");
    } catch {
      // The clipboard API is missing over plain HTTP, which is how many services are reached inside a company.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      // eslint-disable-next-line @typescript-eslint/no-deprecated
      setResult(document.execCommand("copy") ? "Copied" : "Press Ctrl+C");
    }
  };
  return (
    <div class="code-block">
      <pre ref={block} tabIndex={0} role="group" aria-label={label}>
        {highlighted(code, language)}
      </pre>
      <button onClick={() => void copy()} aria-live="polite">
        <Icon name={result === "Copied" ? "check" : "copy"} />
        {result ?? "Copy"}
      </button>
    </div>
  );
}
