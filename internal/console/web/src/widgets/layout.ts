import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/**
 * Keeps the stage's edges on the element, as --stage-top and so on, while it floats.
 * Only its style can move a widget: a frame that is moved in the document loads again.
 */
export function useStage(ref: RefObject<HTMLElement | null>, floating: boolean): void {
  useLayoutEffect(() => {
    const element = ref.current;
    const stage = element?.closest("[data-widget-stage], main");
    if (!floating || !element || !stage) return;
    const place = (): void => {
      const { top, left, right, bottom } = stage.getBoundingClientRect();
      const edges = { top, left, right: innerWidth - right, bottom: innerHeight - bottom };
      for (const [edge, distance] of Object.entries(edges)) element.style.setProperty(`--stage-${edge}`, `${Math.max(0, distance)}px`);
    };
    const observer = new ResizeObserver(place);
    observer.observe(stage);
    observer.observe(document.body);
    place();
    return () => observer.disconnect();
  }, [floating]);
}

export function useSize(ref: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return size;
}
