// A model's text becomes elements, never markup: HTML in it stays text, and an image is only a link.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CodeBlock, revealInvisible } from "../../ui/code";

/** Longer text is shown as it is, since it is parsed again as it grows. */
const maxParsed = 100_000;

const entities: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": "\u00a0" };
const words = (text: string): string => revealInvisible(text.replace(/&(?:amp|lt|gt|quot|#39|nbsp);/g, (entity) => entities[entity] ?? entity));

function SafeLink({ to, children }: { to: string; children: ComponentChildren }): JSX.Element {
  return /^(https?:\/\/|mailto:)/i.test(to) ? <a href={to} title={to} target="_blank" rel="noreferrer noopener">{children}</a> : <>{children}</>;
}

function Table({ token }: { token: Tokens.Table }): JSX.Element {
  const align = (cell: Tokens.TableCell): string | undefined => (cell.align === "right" ? "number" : undefined);
  return (
    <div class="table" tabIndex={0} role="group" aria-label="Table">
      <table>
        <thead><tr>{token.header.map((cell, index) => <th key={index} class={align(cell)}>{draw(cell.tokens)}</th>)}</tr></thead>
        <tbody>{token.rows.map((row, at) => <tr key={at}>{row.map((cell, index) => <td key={index} class={align(cell)}>{draw(cell.tokens)}</td>)}</tr>)}</tbody>
      </table>
    </div>
  );
}

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "heading":
      return <h3>{draw(token.tokens)}</h3>;
    case "code":
      return <CodeBlock label="Code">{revealInvisible(token.text)}</CodeBlock>;
    case "blockquote":
      return <blockquote>{draw(token.tokens)}</blockquote>;
    case "list": {
      const items = token.items.map((item, index) => <li key={index}>{draw(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return <Table token={token} />;
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
      return <strong>{draw(token.tokens)}</strong>;
    case "em":
      return <em>{draw(token.tokens)}</em>;
    case "del":
      return <del>{draw(token.tokens)}</del>;
    case "codespan":
      return <code>{revealInvisible(token.text)}</code>;
    case "link":
      return <SafeLink to={token.href}>{draw(token.tokens)}</SafeLink>;
    case "image":
      return <SafeLink to={token.href}>[image: {words(token.text) || "not loaded"}]</SafeLink>;
    case "text":
      return token.tokens ? draw(token.tokens) : words(token.text);
    case "escape":
      return token.text;
    default:
      return revealInvisible(token.raw);
  }
}

const draw = (tokens: Token[]): ComponentChildren => tokens.map((token) => drawOne(token as MarkedToken));

function parse(text: string): ComponentChildren {
  try {
    if (text.length <= maxParsed) return draw(new Lexer({ gfm: true, breaks: true }).lex(text));
  } catch {
    // Nesting that is too deep for the parser is shown as it was written.
  }
  return <p class="prose">{revealInvisible(text)}</p>;
}

export function Markdown({ text }: { text: string }): JSX.Element {
  return <div class="markdown">{useMemo(() => parse(text), [text])}</div>;
}
