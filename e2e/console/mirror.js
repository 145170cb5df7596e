import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The YAML of a server named shop: mirror-server.js, with that many more tools. Its erase asks first. */
export const shop = (fillers = 0) => `  shop:
    command: ${JSON.stringify(process.execPath)}
    args: [${JSON.stringify(join(import.meta.dirname, "mirror-server.js"))}, heard.jsonl, "${fillers}"]
    cwd: .
    env: {SHOP_TOKEN: "\${SHOP_TOKEN:-}"}
    tools: {erase: {confirm: true}}
`;

/** How many messages with that text have reached the shop. */
export const heard = (dir, text) => readFileSync(join(dir, "heard.jsonl"), "utf8").split("\n").filter((line) => line.includes(text)).length;
