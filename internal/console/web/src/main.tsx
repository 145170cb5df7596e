import "./ui/theme.css";
import "./ui/controls.css";
import { render } from "preact";
import { adoptToken } from "./api";
import { Shell } from "./Shell";
import { applyTheme } from "./ui/ThemeSwitch";

adoptToken();
applyTheme();
render(<Shell />, document.getElementById("app") ?? document.body);
