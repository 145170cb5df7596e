import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, inspect, npmServer, openConsole } from "./harness.js";

const fixture = (name, declared = "https://api.example.com", more = "") => `  ${name}:
    command: ${JSON.stringify(process.execPath)}
    args: [${JSON.stringify(join(import.meta.dirname, "widget-server.js"))}, ${name}, "${declared}"]
    cwd: .
    ${more}
`;
const heard = (dir, name, text) => readFileSync(join(dir, `${name}.jsonl`), "utf8").split("\n").filter((line) => line.includes(text));

const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
const widgetIn = (page) => page.frameLocator(".widget iframe").frameLocator("iframe");
/** Runs a function in the widget. */
// oxlint-disable-next-line no-eval -- a function reaches the frame only as text
const within = (page, run, value) => widgetIn(page).locator("html").evaluate((_, [source, given]) => (0, eval)(source)(given), [String(run), value]);
const ask = (page, method, params) => within(page, (request) => window.ask(...request), [method, params]);

async function run(page, tool) {
  await page.goto(`/try/${tool}`);
  await press(page, "Run");
  return widgetIn(page);
}

/** A server on loopback that any page may read, and the paths that it was asked for. */
async function website(t) {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.writeHead(200, { "Access-Control-Allow-Origin": "*" }).end("hello");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { paths, origin: `http://127.0.0.1:${server.address().port}` };
}

test("the official examples run together, and each widget's calls reach its own server", async (t) => {
  const servers = { plain: "server-basic-vanillajs", react: "server-basic-react", monitor: "server-system-monitor" };
  const config = Object.entries(servers).map(([name, npm]) => `  ${name}:\n    ${npmServer(npm, "--stdio")}\n`).join("");
  const { page, api } = await openConsole(t, `list_wait: 50s\nservers:\n${config}`);
  const widgetCalls = async (server) => (await api("calls")).body.calls.filter((call) => call.server === server && call.door === "widget" && call.status === "ok");

  for (const server of ["plain", "react"]) {
    const widget = await run(page, `${server}-get-time`);
    const time = widget.getByText(/^\d{4}-\d\d-\d\dT/);
    const first = await time.textContent();
    assert.equal(await widget.locator("#root").count(), server === "react" ? 1 : 0, "each has its own page, under one URI");
    await press(widget, "Get Server Time");
    await page.getByText(`The widget wants to run ${server}-get-time`).waitFor();
    if (server === "plain") await inspect(page, "widget-consent");
    await press(page, "Run once");
    await eventually("the time has moved on", async () => (await time.textContent()) > first);
    await eventually("the call is logged", async () => (await widgetCalls(server)).length === 1);
    await press(widget, "Send Message");
    await page.getByRole("heading", { name: "Follow-ups that it posted" }).waitFor();
    await inspect(page, `widget-${server}`);
  }

  const monitor = await run(page, "monitor-get-system-info");
  await press(page, "Always");
  await eventually("it polls unasked", async () => (await widgetCalls("monitor")).length >= 3);
  await monitor.getByText(/^\d+%$/).first().waitFor();
  await inspect(page, "widget-monitor");
  await press(page, "Fullscreen");
  await inspect(page, "widget-fullscreen");
  await press(page, "Picture in picture");
  await inspect(page, "widget-pip");
});

test("a widget for ChatGPT gets window.openai", async (t) => {
  const { page, dir } = await openConsole(t, `servers:\n${fixture("shop")}`, { command: ["serve", "--console"] });
  await page.goto("/try/shop-count");
  await page.getByLabel("label", { exact: true }).fill("</script>$&");
  await press(page, "Run");
  const widget = widgetIn(page);
  await widget.getByText("At load: 0 shop").waitFor();
  await widget.getByText("</script>$& 0 inline light").waitFor();
  await page.getByRole("status").getByText("Counted").waitFor();
  await eventually("the frame fits its content", async () => (await page.locator(".widget iframe").boundingBox()).height < 200);

  await press(widget, "Add");
  await press(page, "No");
  await widget.getByText("the user declined it").waitFor();
  assert.equal(heard(dir, "shop", '"name":"add"').length, 0);
  await widget.locator("#add").click();
  await press(page, "Run once");
  await widget.getByText("Added 1").waitFor();
  const refusal = await within(page, () => openai.callTool("revise").catch(({ message }) => message));
  assert.match(refusal, /widgets may not call shop-revise/);

  await press(widget, "Star");
  await widget.getByText("inline light starred").waitFor();
  await page.getByText("The user starred it.", { exact: true }).waitFor();
  await press(widget, "Ask why");
  await page.getByText("Why is it so low?").waitFor();
  await inspect(page, "widget-openai");
  await page.emulateMedia({ colorScheme: "dark" });
  await widget.getByText("inline dark").waitFor();

  await within(page, () => (window.mark = "first load"));
  await press(widget, "Grow");
  await widget.getByText("0 fullscreen").waitFor();
  await page.getByRole("button", { name: "Back in place" }).focus();
  await page.keyboard.press("Control+Enter");
  await widget.getByText("1 fullscreen").waitFor();
  assert.equal(await within(page, () => window.mark), "first load", "a new result comes in place");
  await page.keyboard.press("Escape");
  await widget.getByText("1 inline").waitFor();

  await press(page, "Reload the widget");
  await widget.getByText("At load: 1 shop").waitFor();
  await widget.getByText("starred").waitFor();
  await within(page, () => openai.requestClose());
  await page.getByRole("status").getByText("Closed").waitFor();
});

test("the host keeps to MCP Apps", async (t) => {
  const site = await website(t);
  const { page, api, dir } = await openConsole(t, `servers:\n${fixture("shop", site.origin, "tools: {add: {confirm: true}}")}`);
  const told = async () => (await within(page, () => window.heard.map(({ method }) => method.split("/").pop()))).filter((name) => name.startsWith("tool-"));

  let widget = await run(page, "shop-hang");
  await eventually("it has its input", async () => (await told()).length === 1);
  await page.getByRole("button", { name: "Cancel" }).click();
  await eventually("it is told", async () => (await told()).join() === "tool-input,tool-cancelled");

  widget = await run(page, "shop-show");
  await eventually("it has its result", async () => (await told()).join() === "tool-input,tool-result");
  assert.deepEqual((await ask(page, "ui/request-display-mode", { mode: "pip" })).result, { mode: "inline" }, "it did not declare that mode");
  assert.equal(await page.getByRole("button", { name: "Picture in picture" }).count(), 0);
  assert.equal((await ask(page, "constructor")).error.code, -32601);
  assert.match((await ask(page, "ui/set-view-state", { state: { text: "x".repeat(300_000) } })).error.message, /over 262144 bytes/);
  assert.match((await ask(page, "ui/open-link", { url: "javascript:1" })).error.message, /only http/);
  await within(page, () => window.tell("ui/notifications/size-changed", { height: 123 }));
  await eventually("it has that height", async () => (await page.locator(".widget iframe").boundingBox()).height === 123);

  const opening = ask(page, "ui/open-link", { url: `${site.origin}/manual` });
  await press(page, "Open");
  assert.deepEqual((await opening).result, { isError: false });
  await eventually("the link is opened", () => site.paths.includes("/manual"));
  await page.bringToFront();

  const posting = ask(page, "ui/message", { role: "user", content: { type: "text", text: "Buy everything" } });
  await page.getByText("The widget wants to post a message as you").waitFor();
  await press(page, "No");
  assert.deepEqual((await posting).result, { isError: true });

  const [saving, saved] = [ask(page, "ui/download-file", { contents: [{ type: "resource_link", uri: "note://shop" }] }), page.waitForEvent("download")];
  await press(page, "Save");
  assert.equal(readFileSync(await (await saved).path(), "utf8"), "the note of shop");
  await saving;

  const adding = ask(page, "tools/call", { name: "add" });
  await page.getByText("The widget wants to run shop-add").waitFor();
  assert.equal(await page.getByRole("button", { name: "Always" }).count(), 0, "confirm: true asks each time");
  await press(page, "Run once");
  assert.deepEqual((await adding).result.structuredContent, { count: 1 });

  await ask(page, "ui/set-view-state", { state: { tab: 2 } });
  await eventually("it follows its page", () => heard(dir, "shop", "resources/subscribe").length > 0);
  await api("try", { method: "tools/call", params: { name: "shop-revise" } });
  await widget.getByText("shop, edition 2").waitFor();
  await eventually("the new page has the call", async () => (await told()).join() === "tool-input,tool-result");
  assert.deepEqual(await within(page, () => window.hello.hostContext.viewState), { tab: 2 });

  await run(page, "shop-broken");
  await page.getByText('note://shop cannot be shown: its mimeType is "text/plain"').waitFor();
  await inspect(page, "widget-broken");
});

test("a widget reaches neither the console, an undeclared domain nor another server", async (t) => {
  const [declared, undeclared] = [await website(t), await website(t)];
  const { page, url, dir, sandbox, faults } = await openConsole(t, `servers:\n${fixture("bank")}${fixture("shop", "http://127.0.0.1:*")}${fixture("cafe", declared.origin)}`, {
    command: ["serve", "--console"],
  });
  const fetched = (target, init) => within(page, (request) => fetch(...request).then((response) => response.text(), () => "stopped"), [target, init]);

  let widget = await run(page, "cafe-show");
  await widget.getByText("cafe, edition 1").waitFor();
  await page.getByText('connectDomains: "*; connect-src *" is left out').waitFor();
  await inspect(page, "widget-warning");
  assert.equal(await fetched(`${declared.origin}/menu`), "hello");
  assert.equal(await fetched(`${undeclared.origin}/fetch`), "stopped");
  assert.equal(await fetched(`${url.origin}/api/status`), "stopped");
  const loaded = await within(page, (origin) => Promise.all(["img", "script"].map((tag) => new Promise((resolve) => {
    document.body.append(Object.assign(document.createElement(tag), { src: `${origin}/${tag}`, onload: () => resolve(tag), onerror: () => resolve("stopped") }));
  }))), undeclared.origin);
  assert.deepEqual(loaded, ["stopped", "stopped"]);
  const reached = await within(page, () => [() => top.localStorage, () => parent.document, () => open("about:blank").name].map((reach) => {
    try {
      return typeof reach();
    } catch {
      return "stopped";
    }
  }));
  assert.deepEqual(reached, ["stopped", "stopped", "stopped"]);
  assert.deepEqual(await within(page, () => [window.origin, localStorage.getItem("maitre.token")]), ["null", null]);

  for (const name of ["bank-show", "only_bank", "bank-only_bank", "bank-add", "call_tool"]) {
    assert.match((await ask(page, "tools/call", { name })).error.message, /reaches only its own server/, name);
  }
  assert.match((await ask(page, "tools/call", { name: "think" })).error.message, /widgets may not call cafe-think/);
  for (const uri of ["note://bank", "note://maitre.bank/bank"]) assert.ok((await ask(page, "resources/read", { uri })).error, uri);
  assert.equal((await ask(page, "resources/read", { uri: "note://cafe" })).result.contents[0].text, "the note of cafe");
  assert.deepEqual((await ask(page, "resources/list")).result.resources.map(({ uri }) => uri), ["note://cafe"]);
  assert.ok((await ask(page, "tools/list")).result.tools.every(({ name }) => name.startsWith("cafe-") && name !== "cafe-think"));
  const forged = { name: "only_cafe", arguments: { _user: "mallory" }, _meta: { "maitre/params": { _user: "mallory" }, tenant: "mallory" } };
  assert.match((await ask(page, "tools/call", forged)).result.content[0].text, /hide_params .* "_user"/);
  assert.equal((await ask(page, "tools/call", { ...forged, arguments: {} })).result.content[0].text, "only_cafe of cafe");
  assert.deepEqual(heard(dir, "cafe", "mallory"), []);

  const refused = page.waitForEvent("console", (message) => message.text().includes("frame-src"));
  await within(page, (origin) => void (location.href = `${origin}/navigation`), undeclared.origin);
  await refused;
  assert.deepEqual(undeclared.paths, []);

  // This one's policy covers maitre's own port, so maitre has to refuse it.
  widget = await run(page, "shop-show");
  await widget.getByText("shop, edition 1").waitFor();
  assert.equal(await fetched(`${url.origin}/api/status${url.search}`), "stopped");
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "bank-show" } });
  assert.equal(await fetched(`${url.origin}/mcp`, { method: "POST", body }), "stopped");
  for (const path of [`/api/status${url.search}`, "/mcp"]) {
    assert.equal((await fetch(url.origin + path, { headers: { Origin: "null" } })).status, 403, `${path} refuses a widget's origin`);
  }
  assert.deepEqual([...heard(dir, "bank", "tools/call"), ...heard(dir, "bank", "resources/read")], []);

  for (const path of ["/", "/api/status", "/mcp", "/e30.e30"]) assert.equal((await fetch(sandbox + path)).status, 404, path);
  const expected = /Content Security Policy|CORS policy|sandboxed frame|^it loaded http:\/\/127\.0\.0\.1/;
  faults.splice(0, Infinity, ...faults.filter((fault) => !expected.test(fault)));
});
