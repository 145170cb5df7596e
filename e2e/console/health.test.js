// What running maitres tell the console through the store, and the edit history, by the API alone.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { binary, demoServer, eventually, openConsole } from "./harness.js";

const require = createRequire(join(import.meta.dirname, "..", "peers", "package.json"));
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

test("a restart reaches a frozen server, a hanging start and a session's copy", async (t) => {
  const { api, url } = await openConsole(t, `list_wait: 0s
servers:
  frozen:
    ${demoServer}
  silent: {command: sh, args: [-c, 'echo "pid $$" >&2; cat >/dev/null'], protocol: legacy}
  own:
    ${demoServer}
    instances: session
`, { command: ["serve", "--console"] });
  const client = new Client({ name: "remote-editor", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url)));
  await client.listTools();
  const self = async () => (await api("servers")).body.runners[0];
  const marks = {
    frozen: ({ pid }) => pid,
    silent: ({ stderr }) => stderr.split("\n").at(-1),
    own: ({ pid, copy, client: name }) => copy && name === "remote-editor" && pid,
  };
  for (const [server, markOf] of Object.entries(marks)) {
    const mark = async () => (await self()).servers.filter(({ name }) => name === server).map(markOf).find(Boolean);
    const before = await eventually(`${server} runs`, mark);
    if (server === "frozen") process.kill(before, "SIGSTOP");
    assert.equal((await api("servers/restart", { runner: (await self()).id, server })).status, 200);
    await eventually(`${server} is another process`, async () => ((await mark()) ?? before) !== before);
  }
  assert.equal((await api("servers/restart", { runner: (await self()).id, server: "nope" })).status, 404);
  assert.equal((await api("servers/restart", { runner: "gone", server: "own" })).status, 404);
  await client.close();
});

test("other configs show only when asked for, and the history outlasts its console", async (t) => {
  const { api, dir, flags, readConfig } = await openConsole(t, "pins:   'warn' # mine\n");
  const start = async (...args) => {
    const child = spawn(binary, ["console", "--http", "127.0.0.1:0", ...args], { stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(child, "exit");
    const stop = () => (child.kill(), exited);
    t.after(stop);
    const url = new URL(/http:\S+/.exec((await once(createInterface(child.stdout), "line"))[0])[0]);
    const headers = { Authorization: `Bearer ${url.searchParams.get("token")}` };
    return { stop, post: async (path, body) => (await fetch(`${url.origin}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json() };
  };

  writeFileSync(join(dir, "other.yaml"), "servers: {}\n");
  const other = await start(...flags.with(1, join(dir, "other.yaml")));
  await eventually("it is counted", async () => (await api("servers")).body.others === 1);
  assert.equal((await api("servers")).body.runners.length, 1);
  assert.equal((await api("servers?all=true")).body.runners.length, 2);
  await other.stop();
  assert.equal((await api("servers")).body.others, 0);

  const earlier = await start(...flags);
  const save = async (value) => {
    const edits = [{ path: ["pins"], value }];
    return (await earlier.post("edits", { edits, hash: (await earlier.post("edits/plan", { edits })).hash })).id;
  };
  const [first, second] = [await save("block"), await save("off")];
  await earlier.stop();
  const refused = await api("edits/plan", { revert: first });
  assert.deepEqual([refused.status, refused.body.error.startsWith("pins has changed since")], [409, true]);
  assert.equal((await api("edits", { revert: second, hash: "stale" })).status, 412);
  assert.equal((await api("edits/plan", { edits: [{ path: ["pins"], value: "sometimes" }] })).status, 422);
  for (const revert of [second, first]) {
    assert.equal((await api("edits", { revert, hash: (await api("edits/plan", { revert })).body.hash })).status, 200);
  }
  assert.equal(readConfig(), "pins:   'warn' # mine\n");
});
