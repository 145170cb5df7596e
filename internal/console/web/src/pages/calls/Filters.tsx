import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { setQuery } from "../../router";
import type { CallRow } from "./call";

export const filterKeys = ["text", "tool", "server", "user", "client", "status", "since", "until"] as const;
export type FilterValues = Record<(typeof filterKeys)[number], string>;

export const clearFilters = (): void => setQuery(Object.fromEntries(filterKeys.map((key) => [key, ""])));

const statuses = { "": "Any status", ok: "Succeeded", error: "Failed", refused: "Refused by maitre" };
const ages = { "": "Any time", "15m": "Last 15 minutes", "1h": "Last hour", "24h": "Last 24 hours", "168h": "Last 7 days" };

/** A value that came in the URL is offered too. */
function Select({ name, label, value, titles }: { name: string; label: string; value: string; titles: Record<string, string> }): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={(event) => setQuery({ [name]: event.currentTarget.value })}>
      {Object.entries({ ...titles, ...(Object.hasOwn(titles, value) ? {} : { [value]: value }) }).map(([key, title]) => <option key={key} value={key}>{title}</option>)}
    </select>
  );
}

/** A name to match whole. Those that have been in the list are suggested; any other can be typed. */
function Name({ name, label, value, calls }: { name: "tool" | "server" | "user" | "client"; label: string; value: string; calls: CallRow[] }): JSX.Element {
  const seen = useRef(new Set<string>()).current;
  for (const call of calls) seen.add(call[name === "user" ? "user_name" : name]);
  return (
    <>
      <input
        class={name} aria-label={label} placeholder={label} list={`seen-${name}`} spellcheck={false} value={value}
        onInput={(event) => setQuery({ [name]: event.currentTarget.value })}
      />
      <datalist id={`seen-${name}`}>{[...seen].filter(Boolean).toSorted().map((option) => <option key={option} value={option} />)}</datalist>
    </>
  );
}

export function Filters({ values, calls }: { values: FilterValues; calls: CallRow[] }): JSX.Element {
  const users = useRef(false); // without auth there are none
  users.current ||= values.user !== "" || calls.some(({ user }) => user !== "");
  return (
    <div class="call-filters row" role="search">
      <input type="search" aria-label="Search calls" placeholder="Search names, arguments, results and errors" value={values.text} onInput={(event) => setQuery({ text: event.currentTarget.value })} />
      <Name name="tool" label="Tool" value={values.tool} calls={calls} />
      <Name name="server" label="Server" value={values.server} calls={calls} />
      {users.current && <Name name="user" label="User" value={values.user} calls={calls} />}
      <Name name="client" label="Client" value={values.client} calls={calls} />
      <Select name="status" label="Status" value={values.status} titles={statuses} />
      <Select name="since" label="Since" value={values.since} titles={ages} />
      {values.until !== "" && <Select name="until" label="Until" value={values.until} titles={{ "": "Until now", [values.until]: `Until ${values.until}` }} />}
      <button type="button" class="quiet" disabled={!Object.values(values).some(Boolean)} onClick={clearFilters}>Clear</button>
    </div>
  );
}
