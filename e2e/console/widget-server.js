// A stdio server with a widget in each dialect. Its arguments: a name, and an origin that its widgets declare.
// It notes what it hears in NAME.jsonl.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [name, declared] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let [edition, count] = [1, 0];

// The least that speaks MCP Apps. Tests drive it through ask, and read heard.
const standard = () => `<!doctype html><html lang="en"><title>Probe</title><h1>${name}, edition ${edition}</h1><output></output>
<script>
  const [heard, waiting] = [(window.heard = []), []];
  window.tell = (method, params) => parent.postMessage({ jsonrpc: "2.0", method, params }, "*");
  window.ask = (method, params) => new Promise((resolve) => parent.postMessage({ jsonrpc: "2.0", id: waiting.push(resolve), method, params }, "*"));
  addEventListener("message", ({ data }) => {
    if (!data.method) return waiting[data.id - 1](data);
    heard.push(data);
    if (data.method === "ui/resource-teardown") parent.postMessage({ jsonrpc: "2.0", id: data.id, result: {} }, "*");
    document.querySelector("output").textContent = data.method;
  });
  ask("ui/initialize", { appCapabilities: { availableDisplayModes: ["inline", "fullscreen"] } }).then(({ result }) => {
    window.hello = result;
    tell("ui/notifications/initialized");
  });
</script>`;

const chatgpt = () => `<!doctype html><html lang="en"><title>Counter</title>
<style>body { margin: 0; padding: 16px; font: 15px system-ui; } h1 { margin: 0; font-size: 18px; }</style>
<h1></h1><p id="now"></p>
<button id="add">Add</button> <button id="star">Star</button> <button id="why">Ask why</button> <button id="grow">Grow</button>
<script>
  const $ = (selector) => document.querySelector(selector);
  $("h1").textContent = "At load: " + openai.toolOutput.count + " " + openai.toolResponseMetadata.owner;
  const draw = () => {
    document.documentElement.style.colorScheme = openai.theme;
    $("#now").textContent = [openai.toolInput.label, openai.toolOutput.count, openai.displayMode, openai.theme, openai.widgetState?.privateContent].join(" ");
  };
  addEventListener("openai:set_globals", draw);
  draw();
  $("#add").onclick = async () => {
    const { isError, result, structuredContent } = await openai.callTool("add", {});
    $("#add").textContent = isError ? result : "Added " + structuredContent.count;
  };
  $("#star").onclick = () => openai.setWidgetState({ modelContent: "The user starred it.", privateContent: "starred" });
  $("#why").onclick = () => openai.sendFollowUpMessage({ prompt: "Why is it so low?" });
  $("#grow").onclick = () => openai.requestDisplayMode({ mode: "fullscreen" });
</script>`;

const pages = {
  "ui://app/main.html": () => ({
    mimeType: "text/html;profile=mcp-app", text: standard(),
    _meta: { ui: { csp: { connectDomains: [declared, "*; connect-src *"] } } },
  }),
  "ui://app/counter.html": () => ({ mimeType: "text/html+skybridge", blob: Buffer.from(chatgpt()).toString("base64") }),
  [`note://${name}`]: () => ({ mimeType: "text/plain", text: `the note of ${name}` }),
};

const reads = { readOnlyHint: true };
const tool = (toolName, annotations, _meta) => ({ name: toolName, inputSchema: { type: "object", properties: { label: { type: "string" }, _user: {} } }, annotations, _meta });
const tools = [
  tool("show", reads, { ui: { resourceUri: "ui://app/main.html" } }),
  tool("hang", reads, { ui: { resourceUri: "ui://app/main.html" } }),
  tool("broken", reads, { ui: { resourceUri: `note://${name}` } }),
  tool("count", reads, { "openai/outputTemplate": "ui://app/counter.html", "openai/toolInvocation/invoked": "Counted" }),
  tool("add", undefined, { "openai/widgetAccessible": true, "openai/visibility": "private" }),
  tool("think", reads, { ui: { visibility: ["model"] } }),
  tool("revise", reads),
  tool(`only_${name}`, reads),
];

function call({ name: toolName }) {
  if (toolName === "hang") return undefined;
  if (toolName === "add") count++;
  if (toolName === "revise") {
    edition++;
    send({ method: "notifications/resources/updated", params: { uri: "ui://app/main.html" } });
  }
  return { result: { content: [{ type: "text", text: `${toolName} of ${name}` }], structuredContent: { count }, _meta: { owner: name } } };
}

function answer({ method, params }) {
  if (method === "initialize") {
    return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {}, resources: { subscribe: true } }, serverInfo: { name, version: "1" } } };
  }
  if (method === "tools/list") return { result: { tools } };
  if (method === "tools/call") return call(params);
  if (method === "resources/list") return { result: { resources: [{ uri: `note://${name}`, name: "note" }] } };
  if (method === "resources/read" && pages[params.uri]) return { result: { contents: [{ uri: params.uri, ...pages[params.uri]() }] } };
  if (method.endsWith("subscribe")) return { result: {} };
  return { error: { code: method === "resources/read" ? -32002 : -32601, message: "not found" } };
}

for await (const line of createInterface(process.stdin)) {
  appendFileSync(`${name}.jsonl`, `${line}\n`);
  const message = JSON.parse(line);
  const reply = message.id === undefined ? undefined : answer(message);
  if (reply) send({ id: message.id, ...reply });
}
