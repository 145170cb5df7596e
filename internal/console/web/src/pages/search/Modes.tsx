import type { JSX } from "preact";
import { useApi, withQuery } from "../../api";
import { formatCount, formatPercent } from "../../format";
import { useRoute } from "../../router";
import { useStatus } from "../../status";
import { Await, Badge, Card, Empty } from "../../ui/layout";

interface Costs {
  mode: string;
  modes: { mode: string; tools: number; listed: number; search: number; advice: string }[];
}

export function Modes(): JSX.Element {
  const costs = useApi<Costs>(withQuery("modes", { profile: useRoute().profile }), { when: useStatus().generation });
  return (
    <Card title="What each mode costs" actions={<span class="muted small">in tokens</span>} flush>
      <Await loaded={costs}>{(data) => <CostTable costs={data} />}</Await>
    </Card>
  );
}

function CostTable({ costs }: { costs: Costs }): JSX.Element {
  const all = costs.modes[0]?.listed ?? 0;
  const advice = costs.modes.find((cost) => cost.advice !== "")?.advice;
  if (all === 0) return <Empty title="The menu has no tools">The modes are compared here once a server offers some.</Empty>;
  return (
    <>
      <table class="modes" aria-label="Tokens by mode">
        <thead>
          <tr>
            <th scope="col">Mode</th>
            {["Tools", "Listed", "A search", "Of list"].map((title) => <th key={title} scope="col" class="number">{title}</th>)}
          </tr>
        </thead>
        <tbody>
          {costs.modes.map(({ mode, tools, listed, search }) => (
            <tr key={mode}>
              <th scope="row">{mode} {mode === costs.mode && <Badge tone="accent">in use</Badge>}</th>
              <td class="number muted">{formatCount(tools)}</td>
              <td class="number">{formatCount(listed)}</td>
              <td class="number">{search > 0 ? formatCount(search) : "–"}</td>
              <td class="number">{formatPercent((listed + search) / all)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="search-note">
        {advice === undefined ? <>Every request carries the listed tools. <code>mode:</code> chooses.</> : `List mode will do, since ${advice}.`}
      </p>
    </>
  );
}
