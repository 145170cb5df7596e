// Calls the tool "s-work" without pause, with an official TypeScript client, for e2e/team.
// Usage: node steady_client.js 1|2 URL
// Each line of input names a phase, and its end stops the calls. Each call prints a line:
// the phases in which it began and ended, and its error if it had one.
import { createInterface } from "node:readline";

const workers = 4;
const [version, url] = process.argv.slice(2);
const legacy = version === "1";
const { Client } = await import(legacy ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StreamableHTTPClientTransport } = await import(
  legacy ? "@modelcontextprotocol/sdk/client/streamableHttp.js" : "@modelcontextprotocol/client"
);

async function connect() {
  const client = new Client({ name: `typescript-${version}`, version: "1" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  return client;
}

let phase = "start";
let count = 0;

async function work(client) {
  while (phase !== "end") {
    const began = phase;
    const id = `typescript-${version}-${count++}`;
    const call = () => client.callTool({ name: "s-work", arguments: { id } });
    let error = "";
    try {
      const result = await call().catch(async (failure) => {
        if (failure.code !== 404) throw failure;
        // The protocol's rule for a session that has ended, which this SDK leaves to the application.
        await client.close();
        client = await connect();
        return call();
      });
      if (result.content[0].text !== id) error = `wrong result: ${JSON.stringify(result)}`;
    } catch (failure) {
      error = String(failure);
    }
    const revision = client.getNegotiatedProtocolVersion?.() ?? client.transport?.protocolVersion;
    console.log(JSON.stringify({ id, began, ended: phase, error, revision }));
  }
  await client.close();
}

// One after another, so that a round robin spreads the sessions.
const clients = [];
for (let i = 0; i < workers; i++) clients.push(await connect());
const working = clients.map(work);
for await (const line of createInterface({ input: process.stdin })) phase = line;
phase = "end";
await Promise.all(working);
console.error("done");
