// Starts oidc_provider.js for a Node test, and signs in there without a browser.
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

// startProvider resolves to { issuer, token(user, resource), stop() }.
export function startProvider() {
  const script = fileURLToPath(new URL("oidc_provider.js", import.meta.url));
  const child = spawn(process.execPath, [script], { stdio: ["ignore", "ignore", "pipe"] });
  const stop = () => child.kill();
  process.on("exit", stop);
  return new Promise((resolve, reject) => {
    let printed = "";
    child.on("exit", () => reject(new Error(`the provider ended:\n${printed}`)));
    child.stderr.on("data", (chunk) => {
      const issuer = /Issuer: (\S+)\n/.exec((printed += chunk))?.[1];
      const token = async (user, resource) =>
        (await fetch(`${issuer}/test/token?${new URLSearchParams({ user, resource })}`, { method: "POST" })).text();
      if (issuer) resolve({ issuer, token, stop });
    });
  });
}

// signIn takes an authorization URL through the sign-in page, and returns where the provider then sends the user.
export async function signIn(authorizationURL, user) {
  const cookies = new Map();
  let url = new URL(authorizationURL);
  let body;
  for (const { origin } = url; url.origin === origin; ) {
    const cookie = [...cookies.values()].join("; ");
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { cookie }, redirect: "manual" });
    for (const set of response.headers.getSetCookie()) cookies.set(set.split("=")[0], set.split(";")[0]);
    if (response.headers.has("location")) [url, body] = [new URL(response.headers.get("location"), url), undefined];
    else if (response.ok && !body) body = new URLSearchParams({ login: user });
    else throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  }
  return url;
}
