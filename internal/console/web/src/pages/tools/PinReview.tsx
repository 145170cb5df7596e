import type { JSX } from "preact";
import { api } from "../../api";
import { messageOf } from "../../format";
import { DiffView } from "../../ui/code";
import { toast } from "../../ui/toast";
import type { PinChange } from "./types";

/** What a server changed in a tool since it was accepted. Approving accepts that definition and no later one. */
export function PinReview({ change, blocking, onSettled }: { change: PinChange; blocking: boolean; onSettled: () => void }): JSX.Element {
  const { server, original, digest, diff } = change;
  const approve = async (): Promise<void> => {
    try {
      await api("pins/approve", { server, original, digest });
      toast("Approved");
    } catch (error) {
      toast(messageOf(error), "bad");
    }
    onSettled();
  };
  return (
    <div class="tool-pin">
      <div class="row">
        <strong>Its server has changed this tool.</strong>
        <span>{blocking ? "It is withheld until you approve." : "Clients already get the new definition."}</span>
        <code class="push muted" title={`SHA-256 ${digest}`}>{digest.slice(0, 12)}</code>
        <button type="button" onClick={() => void approve()}>Approve</button>
      </div>
      <DiffView label="What the server changed" diff={diff.replace(/^ +(?=[+-])/gm, "")} />
    </div>
  );
}
