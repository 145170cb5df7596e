import "./evals.css";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { SaveDialog } from "../../edits/SaveDialog";
import { counted } from "../../format";
import { revealInvisible } from "../../ui/code";
import { Badge } from "../../ui/layout";
import type { Proposal } from "./report";

function Rewording({ param, before, after }: { param?: string; before: string; after: string }): JSX.Element {
  const side = (title: string, text: string): JSX.Element => (
    <div class={title.toLowerCase()}>
      <span class="muted small">{title}{param !== undefined && <>: <code>{revealInvisible(param)}</code></>}</span>
      <p class="prose">{revealInvisible(text) || <span class="muted">No description</span>}</p>
    </div>
  );
  return <div class="rewording">{side("Before", before)}{side("After", after)}</div>;
}

/** Tune's new wordings, each as before and after. One that is accepted is saved like any other edit. */
export function Proposals({ proposals, heading, warnings = [], onSaved }: {
  proposals: Proposal[];
  heading: (proposal: Proposal) => ComponentChildren;
  warnings?: string[];
  onSaved: () => void;
}): JSX.Element {
  const [saving, setSaving] = useState<Proposal>();
  return (
    <>
      <ul class="proposals" aria-label="Proposals">
        {proposals.map((proposal) => {
          const { tool, before, after, by, dropped, state } = proposal;
          return (
            <li key={`${proposal.run} ${tool}`}>
              <div class="row">
                {heading(proposal)}
                <span class="muted small">{by === "rule" ? "by rule" : `model-written, by ${revealInvisible(by)}`}</span>
                <span class="push">
                  {state === "open" && <button type="button" aria-label={`Accept the wording of ${tool}`} onClick={() => setSaving(proposal)}>Accept</button>}
                  {state === "applied" && <Badge tone="good">accepted</Badge>}
                  {state === "stale" && <Badge tone="warn">this menu’s tool is gone, or reads otherwise</Badge>}
                </span>
              </div>
              {before.description !== after.description && <Rewording before={before.description} after={after.description} />}
              {Object.entries(after.params ?? {}).map(([name, text]) => <Rewording key={name} param={name} before={before.params?.[name] ?? ""} after={text} />)}
              {dropped && (
                <details class="small">
                  <summary>{counted(dropped.length, "sentence")} left out</summary>
                  {dropped.map((sentence, index) => <p key={index} class="prose">{revealInvisible(sentence)}</p>)}
                </details>
              )}
            </li>
          );
        })}
      </ul>
      {saving && <SaveDialog title={`Reword ${saving.tool}`} edits={saving.edits} warnings={warnings} onSaved={onSaved} onClose={() => setSaving(undefined)} />}
    </>
  );
}
