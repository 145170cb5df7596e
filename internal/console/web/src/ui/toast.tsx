import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Notice, type Tone } from "./layout";

interface Toast {
  text: string;
  tone: Tone;
}

let show: (toast: Toast) => void = () => {};

/** Says briefly how an action went. */
export function toast(text: string, tone: Tone = "good"): void {
  show({ text, tone });
}

export function Toasts(): JSX.Element {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const layer = useRef<HTMLDivElement>(null);
  useEffect(() => {
    layer.current?.showPopover();
    show = (added) => {
      // The top layer stacks in the order of opening, so this lifts the toasts over a dialog.
      if (document.querySelector("dialog") !== null) {
        layer.current?.hidePopover();
        layer.current?.showPopover();
      }
      setToasts((old) => [...old.slice(-2), added]);
      setTimeout(() => setToasts((old) => old.filter((other) => other !== added)), added.tone === "bad" ? 9000 : 3500);
    };
  }, []);
  return (
    <div ref={layer} popover="manual" class="toasts" role="status">
      {toasts.map((entry) => <Notice key={entry} tone={entry.tone} title={entry.text} />)}
    </div>
  );
}
