import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Segments } from "./controls";

const themeKey = "maitre.theme";
const themes = [["auto", "Auto"], ["light", "Light"], ["dark", "Dark"]] as const;

const storedTheme = (): string => localStorage.getItem(themeKey) ?? "auto";

export function applyTheme(): void {
  document.documentElement.dataset["theme"] = storedTheme();
}

export function ThemeSwitch(): JSX.Element {
  const [theme, setTheme] = useState(storedTheme);
  const choose = (chosen: string): void => {
    localStorage.setItem(themeKey, chosen);
    applyTheme();
    setTheme(chosen);
  };
  return <Segments<string> label="Theme" value={theme} choices={themes} onChange={choose} />;
}
