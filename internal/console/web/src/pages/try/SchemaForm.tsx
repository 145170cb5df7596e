import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { isObject, type Json, type JsonObject } from "../../json";
import { textOf } from "../../results/Content";
import { revealInvisible } from "../../ui/code";
import { Icon } from "../../ui/Icon";
import { ChoiceInput, type InputProps, JsonInput, StringInput } from "./inputs";
import { choicesOf, initial, isRequired, kindOf, maxDepth, own, plain, propertiesOf, resolve, summaryOf } from "./schema";

/** The label is the path from the top, such as edits[0].text. */
interface NodeProps extends InputProps {
  schema: JsonObject;
  root: JsonObject;
  depth: number;
}

function Control({ schema, root, depth, ...input }: NodeProps): JSX.Element {
  // Chosen once, so that a control does not turn into another under the user's hands.
  const [kind] = useState(() => (depth > maxDepth ? "json" : kindOf(schema, input.value)));
  const placeholder = schema["default"] === undefined ? "" : `Default: ${plain(schema["default"])}`;
  const node = { ...input, schema, root, depth };
  switch (kind) {
    case "string":
      return <StringInput {...input} placeholder={placeholder} />;
    case "choice":
      return <ChoiceInput {...input} placeholder={placeholder} choices={choicesOf(schema)} />;
    case "array":
      return <Items {...node} />;
    case "object":
      return <Nested {...node} />;
    default:
      return <JsonInput {...input} placeholder={placeholder || (kind === "json" ? "JSON" : "")} expect={kind === "number" ? "number" : "any"} />;
  }
}

function Nested(node: NodeProps): JSX.Element {
  const { label, value, onChange, schema, root, required } = node;
  if (value === undefined) {
    return <button type="button" aria-label={`Set ${label}`} onClick={() => onChange(initial(schema, root))}><Icon name="plus" /> Set</button>;
  }
  return (
    <div class="nested stack">
      <Members {...node} />
      {!required && <button type="button" class="quiet" onClick={() => onChange(undefined)}><Icon name="close" /> Leave out {label}</button>}
    </div>
  );
}

function Items({ label, value, onChange, schema, root, depth, required }: NodeProps): JSX.Element {
  // A removal moves items to other rows, whose typed text must then be read afresh.
  const [removals, setRemovals] = useState(0);
  const items: (Json | undefined)[] = Array.isArray(value) ? value : [];
  const itemSchema = resolve(schema["items"], root);
  const change = (changed: (Json | undefined)[]): void => onChange(changed.length > 0 || required ? (changed as Json[]) : undefined);
  const remove = (index: number): void => {
    setRemovals(removals + 1);
    change(items.toSpliced(index, 1));
  };
  return (
    <div class="items stack">
      {items.map((item, index) => (
        <div class="item" key={`${removals} ${index}`}>
          <Control label={`${label}[${index}]`} schema={itemSchema} root={root} depth={depth + 1} required value={item} onChange={(changed) => change(items.with(index, changed))} />
          <button type="button" class="quiet" aria-label={`Remove ${label}[${index}]`} onClick={() => remove(index)}><Icon name="close" /></button>
        </div>
      ))}
      <button type="button" aria-label={`Add to ${label}`} onClick={() => change([...items, initial(itemSchema, root)])}><Icon name="plus" /> Add</button>
    </div>
  );
}

function Member({ name, declared, ...node }: NodeProps & { name: string; declared: boolean }): JSX.Element {
  const id = useId();
  const description = textOf(node.schema["description"]);
  return (
    <div class="field member">
      <label for={id}>
        <code>{revealInvisible(name)}</code> <span class="muted small">{declared ? summaryOf(node.schema) : "not in the schema"}</span>
        {node.required && <span class="required small">required</span>}
      </label>
      {description !== "" && <small class="prose">{revealInvisible(description)}</small>}
      <Control {...node} id={id} />
    </div>
  );
}

function Members({ label, value, onChange, schema, root, depth }: NodeProps): JSX.Element {
  const object = isObject(value) ? value : {};
  // All that will be sent is in sight, declared or not.
  const [given] = useState(Object.keys(object));
  const declared = new Map(propertiesOf(schema));
  return (
    <>
      {[...new Set([...declared.keys(), ...given])].map((name) => (
        <Member
          key={name} name={name} declared={declared.has(name)} label={label === "" ? name : `${label}.${name}`}
          schema={resolve(declared.get(name), root)} root={root} depth={depth + 1} required={isRequired(schema, name)}
          value={own(object, name)} onChange={(changed) => onChange({ ...object, [name]: changed })}
        />
      ))}
    </>
  );
}

/** A field for each of an object's properties. To show a value from elsewhere, give it a new key. */
export function SchemaForm({ schema, value, onChange }: { schema: JsonObject; value: JsonObject; onChange: (value: JsonObject) => void }): JSX.Element {
  return <Members label="" schema={resolve(schema, schema)} root={schema} depth={0} value={value} onChange={(changed) => onChange(changed as JsonObject)} />;
}
