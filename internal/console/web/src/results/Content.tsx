import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatBytes, formatCount } from "../format";
import { isObject, type Json, type JsonObject } from "../json";
import { href, Link } from "../router";
import { CodeBlock, JsonView, revealInvisible } from "../ui/code";
import { Badge } from "../ui/layout";

/** Laying out more text than this would stall the page. */
const maxShown = 200_000;

/** A server may put anything where a string belongs. */
export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

export function Text({ label, text }: { label: string; text: string }): JSX.Element {
  const [whole, setWhole] = useState(false);
  if (text === "") return <p class="muted small">Empty text</p>;
  const cut = !whole && text.length > maxShown;
  return (
    <>
      <CodeBlock label={label}>{revealInvisible(cut ? text.slice(0, maxShown) : text)}</CodeBlock>
      {cut && <button type="button" onClick={() => setWhole(true)}>Show all {formatCount(text.length)} characters</button>}
    </>
  );
}

/** Base64 data: played or drawn if the browser can, and always there to save. */
function Media({ mimeType, data }: { mimeType: string; data: string }): JSX.Element {
  const [broken, setBroken] = useState(false);
  const kind = broken ? undefined : /^(image|audio)\/[\w.+-]+(?=;|$)/i.exec(mimeType);
  const source = `data:${kind?.[0] ?? "application/octet-stream"};base64,${data}`;
  const fail = (): void => setBroken(true);
  return (
    <figure class="media">
      {kind?.[1]?.toLowerCase() === "image" && <img src={source} alt="Returned by the server" onError={fail} />}
      {kind?.[1]?.toLowerCase() === "audio" && <audio src={source} controls aria-label="Audio from the server" onError={fail} />}
      <figcaption class="muted small">
        {mimeType || "Binary data"} · {formatBytes((data.replace(/=?=$/, "").length * 3) >> 2)} · {broken && "this browser cannot decode it · "}
        <a href={source} download="result">Save</a>
      </figcaption>
    </figure>
  );
}

function Uri({ uri }: { uri: string }): JSX.Element {
  const shown = revealInvisible(uri);
  return /^https?:\/\//i.test(uri) ? <a class="mono" href={uri} target="_blank" rel="noreferrer noopener">{shown}</a> : <code>{shown}</code>;
}

function ResourceLink({ link }: { link: JsonObject }): JSX.Element {
  const uri = textOf(link["uri"]);
  return (
    <div class="resource stack">
      <div class="row">
        <Badge>link</Badge>
        <strong>{revealInvisible(textOf(link["title"]) || textOf(link["name"]))}</strong>
        <Link class="push" to={href("try", "", { kind: "resources", uri })}>Read it</Link>
      </div>
      <div><Uri uri={uri} /></div>
      {textOf(link["description"]) !== "" && <p class="muted">{revealInvisible(textOf(link["description"]))}</p>}
    </div>
  );
}

/** What a resource holds, whether it was read or came embedded. */
export function Resource({ resource }: { resource: Json | undefined }): JSX.Element {
  if (!isObject(resource)) return <JsonView label="Resource" value={resource} />;
  const { uri, mimeType, text, blob } = resource;
  return (
    <div class="resource stack">
      <div class="row"><Uri uri={textOf(uri)} />{textOf(mimeType) !== "" && <Badge>{textOf(mimeType)}</Badge>}</div>
      {typeof blob === "string" ? <Media mimeType={textOf(mimeType)} data={blob} /> : <Text label="Resource text" text={textOf(text)} />}
    </div>
  );
}

/** One content block. A kind that the console does not know is shown as JSON. */
export function Content({ block }: { block: Json | undefined }): JSX.Element {
  if (isObject(block)) {
    const { type, text, data, mimeType, resource } = block;
    if (type === "text" && typeof text === "string") return <Text label="Text" text={text} />;
    if ((type === "image" || type === "audio") && typeof data === "string") return <Media mimeType={textOf(mimeType)} data={data} />;
    if (type === "resource_link") return <ResourceLink link={block} />;
    if (type === "resource") return <Resource resource={resource} />;
  }
  return <JsonView label="Content" value={block} />;
}
