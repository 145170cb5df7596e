import type { JSX } from "preact";

/** Chooses the tool that is right for a request. The empty name means that no call is. */
export function ToolChoice({ label, names, value, onChange }: { label?: string; names: string[]; value: string; onChange: (name: string) => void }): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      <option value="">No call is right</option>
      {value !== "" && !names.includes(value) && <option value={value}>{value}</option>}
      {names.map((name) => <option key={name} value={name}>{name}</option>)}
    </select>
  );
}

/** The names that a model can call, of an answer from /api/menu. */
export const namesForModels = (menu: { tools: { name: string; app_only?: boolean }[] } | undefined): string[] =>
  menu?.tools.filter((tool) => !tool.app_only).map((tool) => tool.name) ?? [];
