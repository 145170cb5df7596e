import "./results.css";
import type { ComponentChildren, JSX } from "preact";
import { isObject, type Json } from "../json";
import { JsonView } from "../ui/code";
import { Content, Resource, textOf } from "./Content";

export type ResultForm = "shown" | "raw";
export const resultForms = [["shown", "Content"], ["raw", "Raw JSON"]] as const;

const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

export function Part({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return <div class="result-part stack"><h3>{title}</h3>{children}</div>;
}

/** The result of a tool, a prompt or a resource. */
export function Result({ result, form }: { result: Json | undefined; form: ResultForm }): JSX.Element {
  if (form === "raw" || !isObject(result)) return <JsonView label="Raw result" value={result} />;
  const { content, structuredContent, messages, contents } = result;
  const parts = [
    ...listOf(content).map((block, index) => <Content key={`block ${index}`} block={block} />),
    ...listOf(contents).map((resource, index) => <Resource key={`resource ${index}`} resource={resource} />),
    ...listOf(messages).filter(isObject).map((message, index) => (
      <Part key={`message ${index}`} title={textOf(message["role"]) || "message"}><Content block={message["content"]} /></Part>
    )),
  ];
  if (structuredContent !== undefined) {
    parts.push(<Part key="structured" title="Structured content"><JsonView label="Structured content" value={structuredContent} /></Part>);
  }
  return parts.length > 0 ? <div class="stack">{parts}</div> : <JsonView label="Result with no content" value={result} />;
}
