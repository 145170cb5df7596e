import type { JSX } from "preact";
import type { WidgetProps } from "./types";

export type { DisplayMode, ModelContext, WidgetInfo, WidgetProps } from "./types";

/** Shows a tool's call in its widget. Keep it mounted, under one key, for as long as the frame should live. */
export function Widget({ tool }: WidgetProps): JSX.Element {
  return <section class="widget" aria-label={`Widget of ${tool}`} />;
}
