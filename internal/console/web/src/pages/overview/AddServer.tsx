import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { SaveDialog } from "../../edits/SaveDialog";
import { messageOf } from "../../format";
import type { JsonObject } from "../../json";
import { Dialog, Field, Segments } from "../../ui/controls";
import { commandKeys, pairs, urlKeys } from "./entry";

const ways = {
  command: {
    target: "Command line", example: "npx -y @modelcontextprotocol/server-memory", hint: "Quote words that hold spaces. No shell reads it.", read: commandKeys,
    extras: "Environment", extrasExample: "GITHUB_TOKEN=${GITHUB_TOKEN}", key: "env", separator: "=",
  },
  url: {
    target: "Address", example: "https://example.com/mcp", hint: "Streamable HTTP, or the older HTTP+SSE.", read: urlKeys,
    extras: "Headers", extrasExample: "Authorization: Bearer ${API_TOKEN}", key: "headers", separator: ":",
  },
} as const;

type Part = "name" | "target" | "extras";

/** Asks how to reach a server, then shows the change to the config. */
export function AddServer({ taken, onClose }: { taken: string[]; onClose: () => void }): JSX.Element {
  const [kind, setKind] = useState<keyof typeof ways>("command");
  const [typed, setTyped] = useState({ name: "", target: "", extras: "" });
  const [faults, setFaults] = useState<Partial<Record<Part, string>>>({});
  const [entry, setEntry] = useState<JsonObject>();
  const way = ways[kind];
  const name = typed.name.trim();

  const review = (event: Event): void => {
    event.preventDefault();
    const found: typeof faults = {};
    const attempt = (part: Part, read: () => JsonObject): JsonObject => {
      try {
        return read();
      } catch (error) {
        found[part] = messageOf(error);
        return {};
      }
    };
    if (name === "") found.name = "Give the server a name.";
    if (taken.includes(name)) found.name = "The config has a server of this name already.";
    const keys = { ...attempt("target", () => way.read(typed.target)), ...attempt("extras", () => ({ [way.key]: pairs(typed.extras, way.separator) })) };
    setFaults(found);
    if (Object.keys(found).length === 0) setEntry(keys);
  };

  const bind = (part: Part) => ({
    value: typed[part], spellcheck: false, autocomplete: "off", "aria-invalid": faults[part] !== undefined,
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }): void => {
      setTyped((old) => ({ ...old, [part]: value }));
      setFaults((old) => ({ ...old, [part]: undefined }));
    },
  });
  const footer = (
    <>
      <button type="button" onClick={onClose}>Cancel</button>
      <button type="submit" form="add-server" class="primary">Review change</button>
    </>
  );
  return (
    <>
      <Dialog title="Add a server" onClose={onClose} footer={footer}>
        <form id="add-server" class="stack" onSubmit={review}>
          <Field label="Name" hint={`Its tools are offered as ${name || "NAME"}-TOOL.`} error={faults.name}><input placeholder="memory" {...bind("name")} /></Field>
          <div><Segments label="How to reach it" value={kind} choices={[["command", "Command"], ["url", "URL"]]} onChange={(chosen) => { setKind(chosen); setFaults({}); }} /></div>
          <Field label={way.target} hint={way.hint} error={faults.target}><input class="mono" placeholder={way.example} {...bind("target")} /></Field>
          <Field label={way.extras} hint={<>One on each line. Write <code>{"${VAR}"}</code> for a secret: maitre reads it from its own environment, and it stays out of the file.</>} error={faults.extras}>
            <textarea class="mono" rows={3} placeholder={way.extrasExample} {...bind("extras")} />
          </Field>
        </form>
      </Dialog>
      {entry !== undefined && <SaveDialog title={`Add server ${name}`} edits={[{ path: ["servers", name], value: entry }]} onSaved={onClose} onClose={() => setEntry(undefined)} />}
    </>
  );
}
