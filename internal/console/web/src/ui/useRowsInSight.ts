import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const spareRows = 6;

export interface RowsInSight<T> {
  /** The props of the element that scrolls. */
  box: { ref: RefObject<HTMLDivElement | null>; onScroll: () => void };
  /** The style of its one child, which holds the rows that are drawn. */
  style: { height: string; paddingTop: string };
  first: number;
  drawn: T[];
  isSelectedDrawn: boolean;
}

/** Picks the rows of a long list to draw, and keeps the selected one in sight. */
export function useRowsInSight<T>(rows: T[], rowHeight: number, selected: number): RowsInSight<T> {
  const ref = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const onScroll = (): void => setTop(ref.current?.scrollTop ?? 0);
  useLayoutEffect(() => {
    const list = ref.current;
    const start = Math.max(selected, 0) * rowHeight;
    if (list !== null) list.scrollTop = Math.min(start, Math.max(list.scrollTop, start + rowHeight - list.clientHeight));
    onScroll();
  }, [selected, rows.length, rowHeight]);
  const first = Math.max(0, Math.floor(Math.min(top / rowHeight, rows.length)) - spareRows);
  const drawn = rows.slice(first, first + Math.ceil(Math.max(innerHeight, screen.height) / rowHeight) + 2 * spareRows);
  return {
    box: { ref, onScroll },
    style: { height: `${rows.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` },
    first,
    drawn,
    isSelectedDrawn: selected >= first && selected < first + drawn.length,
  };
}
