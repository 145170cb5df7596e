// Which frame shows which call. A frame belongs to the call that opened it. While it is
// fullscreen or picture-in-picture, it also takes the new calls that have the same page.
import { useRef, useState } from "preact/hooks";
import type { DisplayMode } from "../../widgets/types";
import type { CallEntry } from "./types";

/** How many of a stored conversation's widgets are loaded unasked. */
const loadedAtOpen = 4;

export interface Stage {
  /** The index of the call whose frame shows this one. */
  frameOf: (index: number) => number | undefined;
  /** The last call that a frame has taken. */
  shownIn: (frame: number) => CallEntry | undefined;
  modeOf: (frame: number) => DisplayMode;
  setMode: (frame: number, mode: DisplayMode) => void;
  isDormant: (frame: number) => boolean;
  fullscreen: boolean;
}

export function useStage(calls: CallEntry[]): Stage {
  const [lifted, setLifted] = useState<{ frame: number; mode: DisplayMode }>();
  const frames = useRef(new Map<number, number>()).current;
  const drawn = calls.filter(({ call }) => call.widget !== undefined);
  const [firstLoaded] = useState(drawn.at(-loadedAtOpen)?.index ?? 0);
  const front = drawn.find(({ index }) => index === lifted?.frame);
  for (const { index, call } of drawn) {
    const samePage = front !== undefined && front.call.server === call.server && front.call.widget?.uri === call.widget?.uri;
    if (!frames.has(index)) frames.set(index, samePage ? front.index : index);
  }
  return {
    frameOf: (index) => frames.get(index),
    shownIn: (frame) => drawn.findLast(({ index }) => frames.get(index) === frame),
    modeOf: (frame) => (lifted?.frame === frame ? lifted.mode : "inline"),
    setMode: (frame, mode) => setLifted((old) => (mode !== "inline" ? { frame, mode } : old?.frame === frame ? undefined : old)),
    isDormant: (frame) => frame < firstLoaded,
    fullscreen: lifted?.mode === "fullscreen",
  };
}
