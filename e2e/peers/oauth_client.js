// Logs in to an MCP server with an official TypeScript client, knowing only its URL, and calls a tool.
// Usage: node oauth_client.js 1|2 URL USER TOOL EXPIRED_TOKEN. It prints what happened as JSON.
import { signIn } from "./oidc.js";

const [version, url, user, tool, expired] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } =
  version === "1"
    ? { ...(await import("@modelcontextprotocol/sdk/client/index.js")), ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")) }
    : await import("@modelcontextprotocol/client");

const kept = { signIns: 0 };
const redirectUrl = "http://127.0.0.1:9/callback";
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "typescript-test-client",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (state) => void (kept.discovery = state),
  async redirectToAuthorization(to) {
    kept.signIns++;
    kept.callback = (await signIn(to, user)).searchParams;
  },
};
const newClient = () => new Client({ name: "typescript-test-client", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

const first = newTransport();
await newClient().connect(first).catch((error) => {
  if (!kept.callback) throw error;
});
await first.finishAuth(version === "1" ? kept.callback.get("code") : kept.callback);

const client = newClient();
await client.connect(newTransport());
const call = async () => (await client.callTool({ name: tool, arguments: {} })).content[0].text;
const texts = [await call()];
kept.tokens.access_token = expired; // as if time had passed
texts.push(await call());
await client.close();
console.log(JSON.stringify({ texts, signIns: kept.signIns, refreshed: kept.tokens.access_token !== expired }));
