import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatBytes, formatDuration } from "../format";
import { isObject, prettyJson } from "../json";
import { CopyButton, JsonView } from "../ui/code";
import { Segments } from "../ui/controls";
import { Badge, Empty, Notice } from "../ui/layout";
import { Result, type ResultForm, resultForms } from "./Result";
import type { Outcome, Trial } from "./useTrial";

function Ended({ outcome: { result, error, duration_ms: duration }, form, onForm }: {
  outcome: Outcome;
  form: ResultForm;
  onForm: (form: ResultForm) => void;
}): JSX.Element {
  const body = error ?? result;
  const [text, size] = useMemo(() => [prettyJson(body), new Blob([JSON.stringify(body) ?? ""]).size] as const, [body]);
  const failed = error !== undefined || (isObject(result) && result["isError"] === true);
  return (
    <div class="stack">
      <div class="row">
        <span class="row" role="status">
          <Badge tone={failed ? "bad" : "good"}>{failed ? "error" : "ok"}</Badge>
          {duration !== undefined && <span class="muted small">{formatDuration(duration)} · {formatBytes(size)}</span>}
        </span>
        <span class="row push">
          <Segments<ResultForm> label="Form of the result" value={form} choices={resultForms} onChange={onForm} />
          <CopyButton text={text} />
        </span>
      </div>
      {error && <Notice tone="bad" title={error.message}>{error.code === undefined ? undefined : `JSON-RPC error ${error.code}`}</Notice>}
      {error && (form === "raw" || error.data !== undefined) && <JsonView label="Raw error" value={error} />}
      {!error && <Result result={result} form={form} />}
    </div>
  );
}

/** A request from the console, as it runs and once it has ended. */
export function OutcomeView({ trial: { running, outcome, dialog, cancel } }: { trial: Trial }): JSX.Element {
  const [form, setForm] = useState<ResultForm>("shown");
  if (dialog) return <><Empty title="Waiting for your answer" />{dialog}</>;
  if (running) return <Empty title="Running…" action={<button type="button" onClick={cancel}>Cancel <kbd aria-hidden="true">Esc</kbd></button>} />;
  if (outcome === undefined) return <Empty title="Nothing has run yet">The result appears here, as a client would get it.</Empty>;
  if (outcome.cancelled) return <Empty title="Cancelled">The server was told to stop. It may have acted already.</Empty>;
  return <Ended outcome={outcome} form={form} onForm={setForm} />;
}
