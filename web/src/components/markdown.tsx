// A rule's page. Markdown is read into tokens and drawn as elements, so that no HTML is ever injected.
import { Lexer, type MarkedToken, type Token } from "marked";
import { h, type ComponentChildren } from "preact";
import { link } from "../route";
import { Scrolling } from "./layout";
import { CodeBlock } from "./text";

// Pages link to each other as files. Links to the rest of the manual have nowhere to go here.
function linkTarget(href: string) {
  const rule = /^([a-z-]+)\.md$/.exec(href)?.[1];
  if (rule) return link(["rules", rule]);
  return href.startsWith("https://") ? href : null;
}

const drawAll = (tokens: Token[]): ComponentChildren => tokens.map((token) => draw(token as MarkedToken));

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "heading":
      return h(`h${token.depth}`, null, drawAll(token.tokens));
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "strong":
    case "em":
    case "blockquote":
      return h(token.type, null, drawAll(token.tokens));
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        null,
        token.items.map((item, at) => <li key={at}>{drawAll(item.tokens)}</li>),
      );
    case "table":
      return (
        <Scrolling label="Table">
          <table>
            <thead>
              <tr>{token.header.map((cell) => h("th", { scope: "col" }, drawAll(cell.tokens)))}</tr>
            </thead>
            <tbody>
              {token.rows.map((row, at) => (
                <tr key={at}>{row.map((cell) => h("td", null, drawAll(cell.tokens)))}</tr>
              ))}
            </tbody>
          </table>
        </Scrolling>
      );
    case "code":
      return <CodeBlock code={token.text} language={token.lang} label="Example" />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link": {
      const target = linkTarget(token.href);
      return target ? <a href={target}>{drawAll(token.tokens)}</a> : drawAll(token.tokens);
    }
    case "text":
      return token.tokens ? drawAll(token.tokens) : token.text;
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

export function Markdown({ text }: { text: string }) {
  return <article class="panel markdown">{drawAll(Lexer.lex(text))}</article>;
}
