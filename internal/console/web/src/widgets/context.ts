import { useEffect, useState } from "preact/hooks";
import type { JsonObject } from "../json";
import type { DisplayMode } from "./types";

export type Theme = "light" | "dark";
export const allModes: readonly DisplayMode[] = ["inline", "fullscreen", "pip"];
/** How tall a widget may grow, where it sizes itself. */
export const maxHeights = { inline: 720, pip: 340 };

const prefersDark = (): MediaQueryList => matchMedia("(prefers-color-scheme: dark)");

function currentTheme(): Theme {
  const chosen = document.documentElement.dataset["theme"];
  return chosen === "dark" || (chosen !== "light" && prefersDark().matches) ? "dark" : "light";
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(currentTheme);
  useEffect(() => {
    const update = (): void => setTheme(currentTheme());
    const media = prefersDark();
    const observer = new MutationObserver(update);
    observer.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    media.addEventListener("change", update);
    return () => {
      observer.disconnect();
      media.removeEventListener("change", update);
    };
  }, []);
  return theme;
}

/** The standard's variables, each with the console's own that it takes its value from. */
const variables = {
  "color-background-primary": "surface", "color-background-secondary": "page", "color-background-tertiary": "sunken",
  "color-background-inverse": "text", "color-background-info": "accent-soft", "color-background-danger": "bad-soft",
  "color-background-success": "good-soft", "color-background-warning": "warn-soft",
  "color-text-primary": "text", "color-text-secondary": "muted", "color-text-tertiary": "muted", "color-text-inverse": "surface",
  "color-text-info": "accent", "color-text-danger": "bad", "color-text-success": "good", "color-text-warning": "warn",
  "color-border-primary": "line-strong", "color-border-secondary": "line", "color-border-tertiary": "line",
  "color-ring-primary": "accent", "font-mono": "mono", "border-radius-md": "radius",
};

function styleVariables(theme: Theme): JsonObject {
  const style = getComputedStyle(document.body);
  // A widget that sets no colour scheme would always take the light half.
  const valueOf = (name: string): string => style.getPropertyValue(`--${name}`).trim().replace(/^light-dark\((.+),\s*(.+)\)$/, theme === "dark" ? "$2" : "$1");
  return { ...Object.fromEntries(Object.entries(variables).map(([name, own]) => [`--${name}`, valueOf(own)])), "--font-sans": style.fontFamily };
}

/** What a widget is told of its surroundings. */
export function hostContext(theme: Theme, mode: DisplayMode, { width, height }: { width: number; height: number }): JsonObject {
  return {
    theme,
    styles: { variables: styleVariables(theme) },
    displayMode: mode,
    availableDisplayModes: [...allModes],
    containerDimensions: mode === "fullscreen" ? { width, height } : { width, maxHeight: maxHeights[mode] },
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    userAgent: "maitre",
    platform: "web",
    deviceCapabilities: { hover: matchMedia("(hover: hover)").matches, touch: navigator.maxTouchPoints > 0 },
    // Widgets take these as their padding.
    safeAreaInsets: { top: 12, right: 12, bottom: 12, left: 12 },
  };
}
