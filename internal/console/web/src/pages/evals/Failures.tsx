import type { JSX } from "preact";
import { Bar } from "../../charts/BarList";
import { href, Link } from "../../router";
import { Card, Empty } from "../../ui/layout";
import { failureKinds, percent, type Result, toolOrNone } from "./report";

/** The wrong answers by kind, and the tools that took others' calls. */
export function Failures({ result: { outcomes, magnets, answered }, profile }: { result: Result; profile: string | undefined }): JSX.Element | null {
  if (!outcomes || !magnets || outcomes["right"] === answered) return null;
  return (
    <div class="eval-pair">
      <Card title="Failures by kind" flush>
        <div class="by-tool">
          <table aria-label="Failures by kind">
            <thead><tr><th>Failure</th><th class="number">Times</th><th class="number" colSpan={2}>Of all answers</th></tr></thead>
            <tbody>
              {Object.entries(failureKinds).map(([kind, title]) => {
                const times = outcomes[kind] ?? 0;
                return (
                  <tr key={kind}>
                    <td>{title}</td>
                    <td class="number">{times}</td>
                    <td class="share"><Bar share={times / answered} /></td>
                    <td class="number">{percent(times / answered)}</td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      </Card>
      <Card title="Magnets" actions={<span class="muted small">tools that take others’ calls</span>} flush>
        {magnets.length === 0 ? <Empty title="No tool took another’s call" /> : (
          <div class="by-tool eval-magnets" tabIndex={0} role="group" aria-label="Magnets">
            <table>
              <thead><tr><th>Tool</th><th class="number">Calls taken</th><th class="number">From tools</th></tr></thead>
              <tbody>
                {magnets.map(({ tool, calls, from }) => (
                  <tr key={tool}><td><Link to={href("tools", tool, { profile })}>{toolOrNone(tool)}</Link></td><td class="number">{calls}</td><td class="number">{from}</td></tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </Card>
    </div>
  );
}
