import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Json, JsonObject } from "../../json";
import { Content } from "../../results/Content";
import { Part } from "../../results/Result";
import type { Outcome } from "../../results/useTrial";
import { JsonView } from "../../ui/code";
import { type DisplayMode, type ModelContext, Widget } from "../../widgets/Widget";

export interface Run {
  id: number;
  tool: string;
  input: JsonObject;
}

interface Props {
  run: Run;
  outcome: Outcome | undefined;
}

const maxFollowUps = 20;

/** With no model here, what the widget says to one is shown instead. */
function Watched({ run, outcome, mode, onMode }: Props & { mode: DisplayMode; onMode: (mode: DisplayMode) => void }): JSX.Element {
  const [state, setState] = useState<Json>();
  const [context, setContext] = useState<ModelContext>({});
  const [followUps, setFollowUps] = useState<Json[]>([]);
  const { content = [], structuredContent } = context;
  return (
    <>
      <Widget
        follow tool={run.tool} input={run.input} callId={run.id} result={outcome?.result}
        cancelled={outcome?.cancelled ? "the user cancelled it" : outcome?.error?.message}
        state={state} onState={setState} onModelContext={setContext} displayMode={mode} onDisplayMode={onMode}
        onMessage={(blocks) => setFollowUps((earlier) => [...earlier, ...blocks].slice(-maxFollowUps))}
      />
      {followUps.length > 0 && <Part title="Follow-ups that it posted">{followUps.map((block, index) => <Content key={index} block={block} />)}</Part>}
      {(content.length > 0 || structuredContent !== undefined) && (
        <Part title="What it tells the model">
          {content.map((block, index) => <Content key={index} block={block} />)}
          {structuredContent !== undefined && <JsonView label="Structured context" value={structuredContent} />}
        </Part>
      )}
      {state !== undefined && <Part title="Its saved state"><JsonView label="Saved state" value={state} /></Part>}
    </>
  );
}

/** As in a chat, each run gets a frame of its own, but a widget that floats is updated in place. */
export function TriedWidget(props: Props): JSX.Element {
  const [mode, setMode] = useState<DisplayMode>("inline");
  const seen = useRef({ run: props.run.id, frame: props.run.id });
  if (seen.current.run !== props.run.id) seen.current = { run: props.run.id, frame: mode === "inline" ? props.run.id : seen.current.frame };
  return <Watched key={seen.current.frame} {...props} mode={mode} onMode={setMode} />;
}
