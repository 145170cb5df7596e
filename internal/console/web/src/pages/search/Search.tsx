import "./search.css";
import type { JSX } from "preact";
import { Page } from "../../ui/layout";
import { Finder } from "./Finder";
import { Modes } from "./Modes";
import { Tree } from "./Tree";

export function Search(): JSX.Element {
  return (
    <Page title="Search">
      <div class="search-page">
        <Finder />
        <div class="search-side">
          <Modes />
          <Tree />
        </div>
      </div>
    </Page>
  );
}
