import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

/** A label above one control, with a hint or an error below. */
export function Field({ label, hint, error, children }: {
  label: ComponentChildren;
  hint?: ComponentChildren;
  error?: string | undefined;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="field">
      <label class="field">
        <span>{label}</span>
        {children}
      </label>
      {error === undefined ? hint !== undefined && <small>{hint}</small> : <small role="alert">{error}</small>}
    </div>
  );
}

/** A choice of one among a few, given as value and title. */
export function Segments<T extends string>({ label, value, choices, onChange }: {
  label: string;
  value: T;
  choices: readonly (readonly [T, string])[];
  onChange: (value: T) => void;
}): JSX.Element {
  return (
    <div class="segments" role="group" aria-label={label}>
      {choices.map(([choice, title]) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>{title}</button>
      ))}
    </div>
  );
}

/** A modal dialog, open for as long as it is rendered. Escape calls onClose. */
export function Dialog({ title, onClose, footer, children }: {
  title: string;
  onClose: () => void;
  footer?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      dialog.current?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onCancel={onClose}>
      <div class="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
        {footer !== undefined && <footer>{footer}</footer>}
      </div>
    </dialog>
  );
}
