import "./try.css";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useApi, withQuery } from "../../api";
import type { JsonObject } from "../../json";
import { textOf } from "../../results/Content";
import { href, Link, navigate, useRoute } from "../../router";
import { useStatus } from "../../status";
import { Segments } from "../../ui/controls";
import { Await, Empty, Page } from "../../ui/layout";
import { PromptBench, ResourceBench } from "./OfferBench";
import { Picker } from "./Picker";
import { ToolBench } from "./ToolBench";

type Kind = "tools" | "prompts" | "resources";
const kinds = [["tools", "Tools"], ["prompts", "Prompts"], ["resources", "Resources"]] as const;

type Lists = Partial<Record<Kind | "templates", JsonObject[] | null>>;

const idOf = (kind: Kind, entry: JsonObject): string => textOf(kind === "resources" ? (entry["uri"] ?? entry["uriTemplate"]) : entry["name"]);

/** A resource's URI goes in the query, where no proxy tidies its slashes. */
function viewOf(kind: Kind, id = ""): string {
  return kind === "resources" ? href("try", "", { kind, uri: id }) : href("try", id, { kind: kind === "tools" ? "" : kind });
}

function Chosen({ kind, id, entry }: { kind: Kind; id: string; entry: JsonObject | undefined }): JSX.Element {
  // A link may name a resource that no list has.
  if (kind === "resources" && id !== "") return <ResourceBench resource={entry ?? { uri: id }} />;
  if (entry !== undefined) return kind === "tools" ? <ToolBench name={id} /> : <PromptBench prompt={entry} />;
  return (
    <div class="card unchosen">
      {id === "" ? (
        <Empty title={`Choose one of the ${kind}`}>It runs through the same steps as any client's request. <kbd>/</kbd> searches, and the arrows move through the list.</Empty>
      ) : (
        <Empty title={`The menu has no ${id}`}>It may have been renamed or hidden, or its server may not be up.</Empty>
      )}
    </div>
  );
}

function Workspace({ kind, lists }: { kind: Kind; lists: Lists }): JSX.Element {
  const { item, query, profile } = useRoute();
  const id = kind === "resources" ? (query.get("uri") ?? "") : item;
  const entries = useMemo(() => [...(kind === "resources" ? (lists.templates ?? []) : []), ...(lists[kind] ?? [])], [kind, lists]);
  const choices = useMemo(
    () => entries.map((entry) => ({ id: idOf(kind, entry), name: textOf(entry["name"]), note: kind === "resources" ? idOf(kind, entry) : textOf(entry["description"]) })),
    [kind, entries],
  );
  if (entries.length === 0 && id === "") {
    return (
      <div class="card">
        <Empty title={`No ${kind} to try`} action={<Link to={href("")}>See the servers</Link>}>No server in this menu offers any. Add a server, or see whether one failed to start.</Empty>
      </div>
    );
  }
  return (
    <div class="try">
      <Picker noun={kind} choices={choices} chosen={id} onChoose={(chosen, how) => navigate(viewOf(kind, chosen), how)} />
      <Chosen key={`${profile} ${id}`} kind={kind} id={id} entry={entries.find((entry) => idOf(kind, entry) === id)} />
    </div>
  );
}

export function TryIt(): JSX.Element {
  const { query, profile } = useRoute();
  const kind = kinds.find(([name]) => name === query.get("kind"))?.[0] ?? "tools";
  const lists = useApi<Lists>(withQuery(kind === "tools" ? "menu" : "offers", { profile }), { when: useStatus().generation });
  return (
    <Page title="Try it" fill actions={<Segments<Kind> label="What to try" value={kind} choices={kinds} onChange={(chosen) => navigate(viewOf(chosen))} />}>
      <Await loaded={lists}>{(data) => <Workspace key={kind} kind={kind} lists={data} />}</Await>
    </Page>
  );
}
