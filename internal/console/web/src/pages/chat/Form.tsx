import type { JSX } from "preact";
import type { Json, JsonObject } from "../../json";
import { revealInvisible } from "../../ui/code";
import { Field } from "../../ui/controls";
import { JsonInput } from "../try/inputs";
import { own, same } from "../try/schema";
import type { FormField } from "./types";

interface Props {
  field: FormField;
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
}

/** A checkbox has no way to be left out, so a required one starts as no. */
export function defaultsOf(fields: FormField[]): JsonObject {
  return Object.fromEntries(fields.map((field) => [field.name, field.default ?? (field.type === "boolean" && field.required ? false : undefined)]));
}

function Several({ field, value, onChange }: Props): JSX.Element {
  const chosen = Array.isArray(value) ? value : [];
  return (
    <fieldset>
      <legend>{labelOf(field)}</legend>
      <div class="row">
        {field.choices?.map((choice, index) => (
          <label key={index} class="check">
            <input
              type="checkbox" checked={chosen.some((item) => same(item, choice.value))}
              onChange={(event) => onChange(event.currentTarget.checked ? [...chosen, choice.value] : chosen.filter((item) => !same(item, choice.value)))}
            />
            {revealInvisible(choice.title)}
          </label>
        ))}
      </div>
      {field.description !== undefined && <small class="muted">{revealInvisible(field.description)}</small>}
    </fieldset>
  );
}

const labelOf = (field: FormField): string => revealInvisible(field.title) + (field.required ? " (required)" : "");

function Control({ field, value, onChange }: Props): JSX.Element {
  const { choices, required } = field;
  if (choices !== undefined) {
    const chosen = choices.findIndex((choice) => same(choice.value, value));
    return (
      <select required={required} value={chosen < 0 ? "" : String(chosen)} onChange={(event) => onChange(choices[event.currentTarget.selectedIndex - 1]?.value)}>
        <option value="">{required ? "Choose…" : "Not set"}</option>
        {choices.map((choice, index) => <option key={index} value={String(index)}>{revealInvisible(choice.title)}</option>)}
      </select>
    );
  }
  if (field.type !== "string") {
    const expect = field.type === "number" || field.type === "integer" ? "number" : "any";
    return <JsonInput label={labelOf(field)} required={required} value={value} onChange={onChange} expect={expect} />;
  }
  const shared = {
    required, value: typeof value === "string" ? value : "",
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) => onChange(currentTarget.value || undefined),
  };
  if (field.format === "date") return <input {...shared} type="date" />;
  if (field.format === "email") return <input {...shared} type="email" />;
  return <input {...shared} type="text" autocomplete="off" placeholder={field.format === "date-time" ? "2026-12-31T18:00:00Z" : ""} />;
}

function Input(props: Props): JSX.Element {
  const { field, value, onChange } = props;
  const hint = field.description === undefined ? undefined : revealInvisible(field.description);
  if (field.type === "array" && field.choices !== undefined) return <Several {...props} />;
  if (field.type !== "boolean") return <Field label={labelOf(field)} hint={hint}><Control {...props} /></Field>;
  return (
    <div class="field">
      <label class="check"><input type="checkbox" checked={value === true} onChange={(event) => onChange(event.currentTarget.checked)} /> {revealInvisible(field.title)}</label>
      {hint !== undefined && <small>{hint}</small>}
    </div>
  );
}

/** The fields of a server's form. maitre checks the answer against the server's schema. */
export function Fields({ fields, values, onChange }: { fields: FormField[]; values: JsonObject; onChange: (values: JsonObject) => void }): JSX.Element {
  return (
    <div class="chat-fields">
      {fields.map((field) => <Input key={field.name} field={field} value={own(values, field.name)} onChange={(value) => onChange({ ...values, [field.name]: value })} />)}
    </div>
  );
}
