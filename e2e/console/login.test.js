import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { startProvider } from "../peers/oidc.js";
import { inspect, openConsole } from "./harness.js";

process.env.MAITRE_KEYRING = "off";

/** A server with one tool, for whoever has a token. */
async function startServer(t, issuer) {
  const server = createServer(async (request, response) => {
    const send = (body) => response.setHeader("Content-Type", "application/json").end(JSON.stringify(body));
    if (request.url === "/metadata") return send({ resource: `${origin}/mcp`, authorization_servers: [issuer] });
    if (!request.headers.authorization) return response.writeHead(401, { "WWW-Authenticate": `Bearer resource_metadata="${origin}/metadata"` }).end();
    const { id, method } = request.method === "POST" ? await new Response(request).json() : {};
    if (id === undefined) return response.writeHead(method ? 202 : 405).end();
    const result = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1" } },
      "tools/list": { tools: [{ name: "find", inputSchema: { type: "object" } }] },
    }[method];
    send({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "unknown" } }) });
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  t.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return `${origin}/mcp`;
}

test("the server list logs in to a server, and out", async (t) => {
  const provider = await startProvider();
  t.after(provider.stop);
  const { page, api } = await openConsole(t, `servers:\n  notes: {url: "${await startServer(t, provider.issuer)}"}\n`);
  const logIn = page.getByRole("button", { name: "Log in to notes" });
  await logIn.waitFor();
  await inspect(page, "login-needed");

  const [givenUp] = await Promise.all([page.waitForEvent("popup"), logIn.click()]);
  await givenUp.getByLabel("User").waitFor();
  await givenUp.close();
  const [tab] = await Promise.all([page.waitForEvent("popup"), logIn.click()]);
  await tab.getByLabel("User").fill("alice");
  assert.equal(await tab.evaluate("window.opener"), null);
  await tab.getByRole("button", { name: "Sign in" }).click();
  await tab.getByRole("heading", { name: "Logged in to notes" }).waitFor();
  await inspect(tab, "login-done");
  await tab.close();

  await page.getByRole("row").filter({ hasText: "notes" }).getByText("ready").waitFor();
  await page.getByRole("button", { name: "Log out of notes" }).click();
  await logIn.waitFor();
  assert.equal((await api("logins")).body.logins[0].logged_in, false);
});
