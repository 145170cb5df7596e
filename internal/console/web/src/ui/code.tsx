import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { messageOf } from "../format";
import { prettyJson } from "../json";
import { Icon } from "./Icon";
import { toast } from "./toast";

/** Longer JSON is shown without colour, which would take too many elements. */
const maxColoured = 100_000;

/** Spells out the characters that a reader cannot see but a model can. */
export function revealInvisible(text: string): string {
  return text.replace(/(?![\u200c\u200d])\p{Cf}/gu, (character) => `‹U+${character.codePointAt(0)?.toString(16).toUpperCase()}›`);
}

function colour(text: string): (string | JSX.Element)[] {
  return text.split(/("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/).map((part, index) => {
    if (index % 2 === 0 || part.endsWith('"')) return part;
    return <span key={index} class={part.endsWith(":") ? "key" : "literal"}>{part}</span>;
  });
}

/** Plain text in a box that the keyboard can scroll. */
export function CodeBlock({ label, children }: { label: string; children: string | (string | JSX.Element)[] }): JSX.Element {
  return <pre class="code" tabIndex={0} role="group" aria-label={label}>{children}</pre>;
}

export function JsonView({ label, value }: { label: string; value: unknown }): JSX.Element {
  const content = useMemo(() => {
    const text = revealInvisible(prettyJson(value));
    return text.length > maxColoured ? text : colour(text);
  }, [value]);
  return <CodeBlock label={label}>{content}</CodeBlock>;
}

/** A unified diff. */
export function DiffView({ label, diff }: { label: string; diff: string }): JSX.Element {
  const lines = revealInvisible(diff).replace(/^--- .*\n\+\+\+ .*\n/, "").trimEnd().split("\n");
  return (
    <CodeBlock label={label}>
      {lines.map((line, index) => {
        if (line.startsWith("+")) return <ins key={index}>{line}</ins>;
        return line.startsWith("-") ? <del key={index}>{line}</del> : `${line}\n`;
      })}
    </CodeBlock>
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): JSX.Element {
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied");
    } catch (error) {
      toast(`Could not copy: ${messageOf(error)}`, "bad");
    }
  };
  return <button type="button" class="quiet" onClick={() => void copy()}><Icon name="copy" /> {label}</button>;
}
