// A real OpenID provider (node's oidc-provider) on a free loopback port, for tests.
// It prints "Issuer: URL" on stderr once it listens.
//
//   users      alice (groups: platform, support; tenant acme) and bob (groups: sales; tenant globex)
//   sign-in    a page with a field "login" and a button; signing in also consents
//   clients    any that registers itself; "public" (PKCE, any loopback redirect);
//              "confidential" (secret "confidential-secret"; also client credentials)
//   tokens     JWTs for whatever `resource` is asked, with the scopes mcp, read and write;
//              a refresh token works once, and using it again revokes the whole grant
//
//   POST /test/token?user=&resource=[&ttl=][&scope=]   an access token, with no sign-in
//   POST /test/rotate[?drop=1]                         sign with a new key; drop withdraws the old ones
//   GET  /test/counts                                  requests so far by path, and grants by type
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const users = {
  alice: { email: "alice@example.com", name: "Alice", groups: ["platform", "support"], tenant: "acme" },
  bob: { email: "bob@example.com", name: "Bob", groups: ["sales"], tenant: "globex" },
};
const resourceScope = "mcp read write";
const counts = {};
const count = (name) => (counts[name] = (counts[name] ?? 0) + 1);
const ttl = 3600;
let keys = [];
let provider, handle;

const resourceServer = (audience) => ({ audience, scope: resourceScope, accessTokenFormat: "jwt" });

function rotate(drop) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  keys = [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID(), use: "sig" }, ...(drop ? [] : keys)];
  const client = { application_type: "native", redirect_uris: ["http://127.0.0.1/callback"] };
  const grants = ["authorization_code", "refresh_token"];
  provider = new Provider(issuer, {
    jwks: { keys },
    cookies: { keys: ["for tests only"] },
    clients: [
      { ...client, client_id: "public", token_endpoint_auth_method: "none", grant_types: grants },
      { ...client, client_id: "confidential", client_secret: "confidential-secret", grant_types: [...grants, "client_credentials"] },
    ],
    scopes: ["openid", "offline_access", ...resourceScope.split(" ")],
    claims: { openid: ["sub"], email: ["email"], profile: ["name", "tenant", "groups"], groups: ["groups"] },
    conformIdTokenClaims: false,
    findAccount: (_, sub) => users[sub] && { accountId: sub, claims: () => ({ sub, ...users[sub] }) },
    extraTokenClaims: (_, token) => users[token.accountId],
    issueRefreshToken: (_, asking) => asking.grantTypeAllowed("refresh_token"),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    clientBasedCORS: () => true,
    ttl: { AccessToken: () => ttl, ClientCredentials: () => ttl, Grant: 86400, IdToken: 3600, Interaction: 600, RefreshToken: 86400, Session: 86400 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { enabled: true, useGrantedResource: () => true, getResourceServerInfo: (_, resource) => resourceServer(resource) },
    },
  });
  // The port and path of a test's redirect are not known beforehand.
  const registered = provider.Client.prototype.redirectUriAllowed;
  provider.Client.prototype.redirectUriAllowed = function (uri) {
    const fixed = ["public", "confidential"].includes(this.clientId);
    return fixed ? /^https?:\/\/(127\.0\.0\.1|localhost)[:/]/.test(uri) : registered.call(this, uri);
  };
  provider.on("grant.success", (ctx) => count(ctx.oidc.params.grant_type));
  provider.on("server_error", (_, error) => console.error(error));
  handle = provider.callback();
}

async function interact(request, response) {
  const { params, session, prompt } = await provider.interactionDetails(request, response);
  const typed = request.method === "POST" ? new URLSearchParams(await text(request)).get("login") : undefined;
  const accountId = typed ?? (prompt.name === "consent" ? session.accountId : undefined);
  if (!Object.hasOwn(users, accountId)) {
    response.setHeader("Content-Type", "text/html");
    response.end(`<!doctype html><html lang="en"><title>Sign in</title>
      <form method="post"><label>User <input name="login"></label> <button>Sign in</button></form>`);
    return;
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? "openid");
  for (const resource of [params.resource ?? []].flat()) grant.addResourceScope(resource, params.scope ?? resourceScope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const controls = {
  async "/test/token"(query) {
    const resource = query.get("resource");
    return new provider.AccessToken({
      accountId: query.get("user"),
      client: await provider.Client.find("public"),
      scope: query.get("scope") ?? "mcp",
      expiresIn: Number(query.get("ttl") ?? ttl),
      resourceServer: new provider.ResourceServer(resource, resourceServer(resource)),
    }).save();
  },
  "/test/rotate": (query) => rotate(query.has("drop")),
  "/test/counts": () => JSON.stringify(counts),
};

const server = createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, issuer);
  count(pathname);
  if (pathname === "/auth" && !searchParams.has("scope")) request.url += "&scope=mcp"; // else it denies
  try {
    if (Object.hasOwn(controls, pathname)) response.end(await controls[pathname](searchParams));
    else if (pathname.startsWith("/interaction/")) await interact(request, response);
    else await handle(request, response);
  } catch (error) {
    response.writeHead(500).end(String(error.stack));
  }
});
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const issuer = `http://127.0.0.1:${server.address().port}`;
rotate();
console.error(`Issuer: ${issuer}`);
