import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useApi, withQuery } from "../../api";
import { formatCount } from "../../format";
import { href, Link, setQuery, useRoute } from "../../router";
import { useStatus } from "../../status";
import { Await, Badge, Card, Empty } from "../../ui/layout";

export interface TreeTool {
  name: string;
  group: string;
  description: string;
  pinned: boolean;
}

interface Group {
  name: string;
  path: string;
  description: string;
  count: number;
}

const firstTools = 50;

/** The tree that browse_tools walks. The URL holds the path that is open. */
export function Tree(): JSX.Element {
  return <Card title="Groups" flush><div class="tree"><Branch path="" /></div></Card>;
}

function Branch({ path }: { path: string }): JSX.Element {
  const loaded = useApi<{ groups: Group[]; tools: TreeTool[] }>(withQuery("groups", { profile: useRoute().profile, path }), { when: useStatus().generation });
  const [shown, setShown] = useState(firstTools);
  return (
    <Await loaded={loaded}>
      {({ groups, tools }) => groups.length + tools.length === 0 ? <Empty title="No groups yet">Each server's tools make one.</Empty> : (
        <ul>
          {groups.map((group) => <GroupItem key={group.path} group={group} parent={path} />)}
          {tools.slice(0, shown).map((tool) => (
            <li key={tool.name} class="tree-tool">
              <Link class="mono clip" to={href("tools", tool.name)} title={tool.description}>{tool.name}</Link>
              {tool.pinned && <Badge tone="accent">pinned</Badge>}
            </li>
          ))}
          {tools.length > shown && <li><button class="quiet" onClick={() => setShown(Infinity)}>Show {formatCount(tools.length - shown)} more</button></li>}
        </ul>
      )}
    </Await>
  );
}

function GroupItem({ group, parent }: { group: Group; parent: string }): JSX.Element {
  const open = `${useRoute().query.get("group") ?? ""}/`.startsWith(`${group.path}/`);
  return (
    <li>
      <button class="quiet tree-group" aria-expanded={open} title={group.description} onClick={() => setQuery({ group: open ? parent : group.path })}>
        <strong class="clip">{group.name}</strong>
        <span class="clip small">{group.description}</span>
        <span class="number small">{formatCount(group.count)}</span>
      </button>
      {open && <Branch path={group.path} />}
    </li>
  );
}
