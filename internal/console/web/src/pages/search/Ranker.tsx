import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, withQuery } from "../../api";
import { counted, formatCount, messageOf } from "../../format";
import { useRoute } from "../../router";
import { Dialog } from "../../ui/controls";
import { Notice } from "../../ui/layout";
import { toast } from "../../ui/toast";

export interface RankerStatus {
  embeddings: string;
  state: "off" | "building" | "ready" | "failed";
  done: number;
  total: number;
  error: string;
  learning: boolean;
  lessons: number;
}

function Basis({ status }: { status: RankerStatus }): JSX.Element {
  switch (status.state) {
    case "off":
      return <>Ranked by words. <code>{"search: {embeddings: local}"}</code> adds meaning.</>;
    case "building":
      return <>Ranked by words while {status.total > 0 ? `vectors are built: ${formatCount(status.done)} of ${formatCount(status.total)}` : "the model loads"}.</>;
    case "ready":
      return <>Ranked by words and meaning ({status.embeddings}).</>;
    case "failed":
      return <>Ranked by words until the model works.</>;
  }
}

/** Says what the ranking rests on, and lets the user drop what was learnt. */
export function Ranker({ status, onChange }: { status: RankerStatus; onChange: () => void }): JSX.Element {
  const { profile } = useRoute();
  const [asking, setAsking] = useState(false);
  const close = (): void => setAsking(false);
  const forget = async (): Promise<void> => {
    close();
    try {
      await api(withQuery("search/forget", { profile }), {});
      toast("The searches are forgotten");
      onChange();
    } catch (error) {
      toast(messageOf(error), "bad");
    }
  };
  const lessons = status.lessons === 1 ? "1 search" : `${formatCount(status.lessons)} searches`;
  return (
    <div class="ranker stack">
      {status.state === "failed" && <Notice tone="warn" title="Ranking by meaning has failed">{status.error}</Notice>}
      <div class="row muted small">
        <span><Basis status={status} /></span>
        <span class="push">{!status.learning ? "Learning is off." : status.lessons > 0 ? `Learnt from ${lessons}.` : "Nothing learnt yet."}</span>
        {status.lessons > 0 && <button onClick={() => setAsking(true)}>Forget</button>}
      </div>
      {asking && (
        <Dialog
          title={`Forget ${counted(status.lessons, "lesson")}?`} onClose={close}
          footer={<><button onClick={close}>Cancel</button><button class="primary" onClick={() => void forget()}>Forget them</button></>}
        >
          <p>{profile === "" ? "The whole menu" : `The profile ${profile}`} will rank as if no client had searched it. The examples in the config stay. This cannot be undone.</p>
        </Dialog>
      )}
    </div>
  );
}
