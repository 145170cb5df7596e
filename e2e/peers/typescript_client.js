// Runs a job (see e2e/real/job_test.go) with an official TypeScript client.
// Usage: node typescript_client.js 1|2 < job.json
// Version 1 of the SDK opens with initialize; version 2 is told to prefer 2026-07-28.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const info = { name: "typescript-test-client", version: "1.0.0" };
const job = await json(process.stdin);
const capabilities = job.answers ? { sampling: {}, elicitation: { form: {} }, roots: { listChanged: true } } : {};

async function version1() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const types = await import("@modelcontextprotocol/sdk/types.js");
  return {
    client: new Client(info, { capabilities }),
    StdioClientTransport,
    StreamableHTTPClientTransport,
    sampling: types.CreateMessageRequestSchema,
    elicitation: types.ElicitRequestSchema,
    roots: types.ListRootsRequestSchema,
    progress: types.ProgressNotificationSchema,
  };
}

async function version2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  return {
    client: new Client(info, { capabilities, versionNegotiation: { mode: "auto" } }),
    StdioClientTransport,
    StreamableHTTPClientTransport,
    sampling: "sampling/createMessage",
    elicitation: "elicitation/create",
    roots: "roots/list",
    progress: "notifications/progress",
  };
}

const sdk = await (process.argv[2] === "1" ? version1() : version2());
const { client } = sdk;

if (job.answers) {
  client.setRequestHandler(sdk.sampling, ({ params }) => ({
    role: "assistant",
    model: "test-model",
    content: { type: "text", text: `You said: ${params.messages[0].content.text}` },
  }));
  client.setRequestHandler(sdk.elicitation, () => ({ action: "accept", content: { name: "Ada" } }));
  client.setRequestHandler(sdk.roots, () => ({ roots: [{ uri: job.root, name: "work" }] }));
}

// The SDK's own onprogress drops a notification that is read together with the result.
let progress = [];
client.setNotificationHandler(sdk.progress, ({ params }) => {
  if (params.progressToken === "step") progress.push(params.progress);
});

async function callAsTask(params) {
  for await (const event of client.experimental.tasks.callToolStream(params, undefined, { task: {} })) {
    if (event.type === "error") throw event.error;
    if (event.type === "result") return event.result;
  }
}

function send({ method, params, task }) {
  if (task) return callAsTask(params);
  const name = {
    "tools/list": "listTools",
    "tools/call": "callTool",
    "prompts/list": "listPrompts",
    "prompts/get": "getPrompt",
    "resources/list": "listResources",
    "resources/templates/list": "listResourceTemplates",
    "resources/read": "readResource",
    "completion/complete": "complete",
  }[method];
  return client[name](params);
}

async function run(step) {
  progress = [];
  if (step.progress) step.params._meta = { progressToken: "step" };
  try {
    const result = await send(step);
    for (let i = 0; i < 500 && progress.length < step.progress; i++) await sleep(10);
    return { result, progress };
  } catch (error) {
    return { error: `${error.code}: ${error.message}` };
  }
}

const transport = job.url
  ? new sdk.StreamableHTTPClientTransport(new URL(job.url))
  : new sdk.StdioClientTransport({ command: job.command[0], args: job.command.slice(1), env: process.env });
await client.connect(transport);
const replies = [];
for (const step of job.steps) replies.push(await run(step));
const revision = client.getNegotiatedProtocolVersion?.();
console.log(JSON.stringify({ revision, instructions: client.getInstructions(), replies }));
await transport.terminateSession?.();
await client.close();
