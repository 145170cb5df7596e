import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, inspect, npmServer, openConsole } from "./harness.js";

const secret = "sk-4f9a1c77e2b04d6f";
const button = (within, name) => within.getByRole("button", { name, exact: true });

test("a client's servers show under its name, and obey a restart", async (t) => {
  const { page, api, connect } = await openConsole(t, `list_wait: 2m
servers:
  memory:
    ${npmServer("server-memory")}
  everything:
    ${npmServer("server-everything")}
  broken:
    command: sh
    args: [-c, 'echo "<b>no access</b> with $API_KEY" >&2; exit 3']
    env: {API_KEY: ${secret}}
  spare: {command: none, enabled: false}
`);
  const client = await connect("my-editor");
  await client.callTool({ name: "everything-echo", arguments: { message: "hello" } });
  const group = page.getByRole("rowgroup", { name: "my-editor" });
  const pidOf = (name) => group.getByRole("row").filter({ has: page.getByRole("rowheader", { name, exact: true }) }).locator(".pid").textContent().then(Number);
  const [before, bystander] = [await eventually("everything runs", () => pidOf("everything")), await eventually("memory runs", () => pidOf("memory"))];

  await button(group, "stderr of broken").click();
  await group.getByText("<b>no access</b> with [redacted]").waitFor();
  assert.ok(!JSON.stringify((await api("servers")).body).includes(secret));
  await page.getByRole("list", { name: "Tokens by server" }).getByText("everything").waitFor();
  await page.getByText("Median latency").waitFor();
  await page.setViewportSize({ width: 1440, height: 1300 });
  await inspect(page, "overview");

  const slow = { name: "everything-trigger-long-running-operation", arguments: { duration: 300, steps: 3000 } };
  const underway = Promise.withResolvers();
  const open = client.callTool(slow, undefined, { onprogress: underway.resolve });
  await underway.promise;
  await button(group, "Restart everything").click();
  assert.match((await open).content[0].text, /restarted from the console/);
  await eventually("it has a new pid", async () => ((await pidOf("everything")) || before) !== before);
  assert.throws(() => process.kill(before, 0), { code: "ESRCH" });
  assert.equal(await pidOf("memory"), bystander);
  assert.match((await client.callTool({ name: "everything-echo", arguments: { message: "again" } })).content[0].text, /again/);

  await client.close();
  await group.waitFor({ state: "detached" });
});
