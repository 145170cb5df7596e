import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Loaded } from "../../api";
import { counted, formatCount } from "../../format";
import { href, Link } from "../../router";
import { revealInvisible } from "../../ui/code";
import { Await, Card, Notice } from "../../ui/layout";
import { type Asking, AskingFields, type Cases, fileArgument, NoModel, Progress, Starter, useMeasuring } from "./measure";

/** Starts eval tools on the config's cases. */
export function StartRun({ loaded, onDone }: { loaded: Loaded<Cases>; onDone: () => void }): JSX.Element {
  const measuring = useMeasuring("");
  const [asking, setAsking] = useState<Asking>({ model: "", runs: 1 });
  const run = measuring.now?.run;
  const watched = useRef(false);
  watched.current ||= measuring.busy;
  useEffect(onDone, [run]);

  const form = (cases: Cases): JSX.Element => {
    if (cases.models.length === 0) return <NoModel />;
    if (cases.error !== undefined) return <Notice tone="bad" title="The cases cannot be read">{revealInvisible(cases.error)}</Notice>;
    if (cases.cases === 0) {
      return (
        <p class="muted prose">
          There are no cases yet. Save a call as one on the <Link to={href("calls")}>Calls</Link> page, or have a model write some
          with <code>maitre eval tools --generate --cases {fileArgument(cases)}</code>
        </p>
      );
    }
    return (
      <>
        <div class="eval-fields">
          <AskingFields models={cases.models} value={asking} onChange={setAsking} />
          <div class="field">
            <span>Cases</span>
            <p class="clip" title={cases.file}>{counted(cases.cases, "case")}{cases.model_written > 0 && `, ${formatCount(cases.model_written)} model-written,`} in <code>{cases.file}</code></p>
          </div>
        </div>
        <Starter label="Start" request={asking} cases={cases} busy={measuring.busy} onStart={() => void measuring.start(asking)} />
      </>
    );
  };
  return (
    <Card title="Does the model pick the right tool?">
      <div class="stack">
        <Await loaded={loaded}>{form}</Await>
        <Progress measuring={measuring} />
        {run !== undefined && watched.current && <div role="status"><Notice tone="good" title="The run has finished"><Link to={href("evals", run)}>Open its report</Link></Notice></div>}
      </div>
    </Card>
  );
}
