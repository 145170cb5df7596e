import type { ComponentChildren, JSX } from "preact";
import type { Loaded } from "../api";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

interface Titled {
  title: string;
  /** Controls at the right of the title. */
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** With fill, the page is as tall as the window, and its parts scroll by themselves. */
export function Page({ title, actions, fill, children }: Titled & { fill?: boolean }): JSX.Element {
  return (
    <div class={fill ? "page fill" : "page"}>
      <header>
        <h1>{title}</h1>
        <div class="row push">{actions}</div>
      </header>
      {children}
    </div>
  );
}

/** With flush, the content reaches the edges, as a table should. */
export function Card({ title, actions, flush, children }: Titled & { flush?: boolean }): JSX.Element {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        <div class="row push">{actions}</div>
      </header>
      <div class={flush ? "card-body flush" : "card-body"}>{children}</div>
    </section>
  );
}

/** One figure. Put several in an element of class "stats". */
export function Stat({ label, value, note }: { label: string; value: string; note?: ComponentChildren }): JSX.Element {
  return (
    <div class="card stat">
      <span class="muted small">{label}</span>
      <strong>{value}</strong>
      {note !== undefined && <span class="muted small">{note}</span>}
    </div>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone = "plain", title, children }: { tone?: Tone; title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <strong class="prose">{title}</strong>
      {children !== undefined && <div>{children}</div>}
    </div>
  );
}

/** Says why there is nothing here, and what to do about it. */
export function Empty({ title, action, children }: { title: string; action?: ComponentChildren; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children !== undefined && <p>{children}</p>}
      {action}
    </div>
  );
}

/** Shows what was loaded, or that it is on its way, or why it failed. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }): JSX.Element {
  if (loaded.data !== undefined) return <>{children(loaded.data)}</>;
  if (loaded.error === undefined) return <div class="empty" role="status">Loading…</div>;
  return <Empty title="This could not be loaded" action={<button onClick={loaded.reload}>Try again</button>}>{loaded.error.message}</Empty>;
}
