import type { JSX } from "preact";
import { Bar } from "../../charts/BarList";
import { formatCount } from "../../format";
import { href, Link } from "../../router";
import { Badge } from "../../ui/layout";
import type { TreeTool } from "./Tree";

export interface Hit extends TreeTool {
  tokens: number;
  score: number;
  words: number;
  meaning: number;
  learnt: number;
  named: number;
}

/** How many hits search_tools gives unless it is asked for more. */
const usualLimit = 5;
const parts = [["words", "Words"], ["meaning", "Meaning"], ["learnt", "Learnt"], ["named", "Name"]] as const;

export function Hits({ hits }: { hits: Hit[] }): JSX.Element {
  const counted = parts.filter(([part]) => hits.some((hit) => hit[part] > 0));
  const best = hits[0]?.score ?? 1;
  return (
    <table class="hits" aria-label="Hits">
      <thead>
        <tr>
          <th scope="col" class="number">#</th>
          <th scope="col">Tool</th>
          <th scope="col" class="number">Score</th>
          {counted.map(([part, title]) => <th key={part} scope="col" class="number part">{title}</th>)}
          <th scope="col" class="number part">Tokens</th>
        </tr>
      </thead>
      <tbody>
        {hits.flatMap((hit, index) => [
          index === usualLimit && <tr key="" class="cut"><td colSpan={4 + counted.length}>A model sees the rest only if it raises the limit</td></tr>,
          <tr key={hit.name}>
            <td class="number muted">{index + 1}</td>
            <th scope="row">
              <div class="hit-name">
                <Link class="mono clip" to={href("tools", hit.name)} title={hit.name}>{hit.name}</Link>
                <span class="muted small clip">{hit.group}</span>
                {hit.pinned && <Badge tone="accent">pinned</Badge>}
              </div>
              <div class="muted small clip" title={hit.description}>{hit.description}</div>
            </th>
            <td class="number">{hit.score.toFixed(2)}<Bar share={hit.score / best} /></td>
            {counted.map(([part]) => <td key={part} class="number muted part">{hit[part] > 0 ? hit[part].toFixed(2) : "–"}</td>)}
            <td class="number muted part">{formatCount(hit.tokens)}</td>
          </tr>,
        ])}
      </tbody>
    </table>
  );
}
