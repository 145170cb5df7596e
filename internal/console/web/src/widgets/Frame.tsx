import type { JSX, RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Notice } from "../ui/layout";
import { Host, type Surroundings } from "./host";
import type { WidgetPage } from "./types";

/** A frame does not say that it failed to load, so silence has to. */
const sandboxWait = 15_000;

/** One load of a page. Give it a new key to load again. */
export function Frame({ page, title, surroundings, host }: {
  page: WidgetPage;
  title: string;
  surroundings: Omit<Surroundings, "onLoad">;
  host: RefObject<Host | null>;
}): JSX.Element {
  const frame = useRef<HTMLIFrameElement>(null);
  const [phase, setPhase] = useState<"waiting" | "overdue" | "loaded">("waiting");
  const latest = useRef(surroundings);
  latest.current = surroundings;
  useLayoutEffect(() => {
    if (!frame.current) return;
    const own = (host.current = new Host(frame.current, page, () => ({ ...latest.current, onLoad: () => setPhase("loaded") })));
    const timer = setTimeout(() => setPhase((now) => (now === "waiting" ? "overdue" : now)), sandboxWait);
    return () => {
      clearTimeout(timer);
      own.close();
    };
  }, []);
  const { input, result, cancelled, callId, context, definition } = surroundings;
  useEffect(() => host.current?.sync(), [input, result, cancelled, callId, context, definition]);
  return (
    <>
      {phase === "overdue" && (
        <Notice tone="warn" title={`The sandbox at ${new URL(page.sandbox_url).origin} does not answer`}>
          Widgets run on a second port. Through a tunnel, a container or a proxy, fix it with <code>--sandbox-http</code> and forward it too.
        </Notice>
      )}
      <iframe
        ref={frame} title={title} src={page.sandbox_url} sandbox="allow-scripts allow-same-origin allow-forms"
        allow={page.permissions["clipboardWrite"] ? "clipboard-write *" : undefined}
      />
    </>
  );
}
