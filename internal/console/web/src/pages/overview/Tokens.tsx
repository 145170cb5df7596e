import type { JSX } from "preact";
import { useApi, withQuery } from "../../api";
import { BarList } from "../../charts/BarList";
import { counted, formatCount, formatPercent } from "../../format";
import { href, useRoute } from "../../router";
import { useStatus } from "../../status";
import { Await, Card, Empty } from "../../ui/layout";

interface Menu {
  tools: { name: string; server: string; tokens: number }[];
  tokens: number;
}

const topTools = 8;

/** Where the menu's tokens go: by server, and the costliest tools in their servers' colours. */
export function Tokens(): JSX.Element {
  const menu = useApi<Menu>(withQuery("menu", { profile: useRoute().profile }), { when: useStatus().generation });
  const total = menu.data !== undefined && <span class="muted small">{counted(menu.data.tokens, "token")} in {counted(menu.data.tools.length, "tool")}</span>;
  return (
    <Card title="Where the menu's tokens go" actions={total}>
      <Await loaded={menu}>
        {(data) => data.tools.length > 0 ? <Costs menu={data} /> : <Empty title="The menu has no tools">Their costs are charted here once a server offers some.</Empty>}
      </Await>
    </Card>
  );
}

function Costs({ menu }: { menu: Menu }): JSX.Element {
  const byServer = new Map<string, number>();
  for (const { server, tokens } of menu.tools) byServer.set(server, (byServer.get(server) ?? 0) + tokens);
  const servers = [...byServer].toSorted(([, a], [, b]) => b - a);
  const series = new Map(servers.map(([server], index) => [server, index + 1]));
  const bar = (label: string, value: number, server: string) => ({
    key: label, label, value, series: series.get(server), text: `${formatCount(value)} · ${formatPercent(value / menu.tokens)}`,
  });
  const tools = menu.tools.toSorted((a, b) => b.tokens - a.tokens).slice(0, Math.max(topTools, servers.length));
  return (
    <div class="columns costs">
      <div class="stack">
        <h3 class="muted">By server</h3>
        <BarList label="Tokens by server" rows={servers.map(([server, tokens]) => bar(server, tokens, server))} />
      </div>
      <div class="stack">
        <h3 class="muted">Costliest tools</h3>
        <BarList label="Costliest tools" rows={tools.map(({ name, tokens, server }) => Object.assign(bar(name, tokens, server), { to: href("tools", name) }))} />
      </div>
    </div>
  );
}
