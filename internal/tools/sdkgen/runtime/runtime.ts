// Calls go to one maitre process, which starts with the first of them and ends with the script.

/** maitre, and the arguments that give it the config and profile of these wrappers. */
const COMMAND: string[] = ["maitre"];

/** The tool reported an error, or maitre refused the call. */
export class ToolError extends Error {
  readonly tool: string;

  constructor(tool: string, message: string) {
    super(`${tool}: ${message}`);
    this.name = "ToolError";
    this.tool = tool;
  }
}

/** Calls a tool by its name in the menu. Gives its structured result if there is one, else its text. */
export function call(tool: string, args: object = {}): Promise<any> {
  return request("call", tool, args);
}

/** Gives the whole result of tools/call, images included. A tool's own error is in it, as isError. */
export function callRaw(tool: string, args: object = {}): Promise<any> {
  return request("call_raw", tool, args);
}

/** Stops maitre and its servers now. A later call starts them again. */
export async function close(): Promise<void> {
  await connection?.close();
}

// Reached this way, Node.js needs no package of types.
const node = (globalThis as any).process;
let connection: Connection | undefined;

interface Reply {
  id?: number;
  result?: unknown;
  error?: { message: string };
}

async function request(method: string, tool: string, args: object): Promise<any> {
  const params = JSON.stringify({ name: tool, arguments: args }, writeExactly);
  const reply = await (connection ??= new Connection()).ask(method, params);
  if (reply.error) throw new ToolError(tool, reply.error.message);
  return reply.result;
}

function writeExactly(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return (JSON as any).rawJSON(String(value));
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21) {
    throw new RangeError(`${value} is beyond 2^53, so it may have been rounded; pass a bigint or a string`);
  }
  return value;
}

/** JSON.parse, but an integer that a number would round becomes a bigint. */
export function parse(text: string): any {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key: string, value: unknown, context?: { source?: string }) => {
    const digits = context?.source ?? "";
    return !Number.isSafeInteger(value) && /^-?\d+$/.test(digits) ? (globalThis as any).BigInt(digits) : value;
  });
}

class Connection {
  private readonly child: any;
  private readonly ended: Promise<void>;
  private readonly waiting = new Map<number, { resolve(reply: Reply): void; reject(error: Error): void }>();
  private lastId = 0;

  constructor() {
    if (!node?.getBuiltinModule) throw new Error("these wrappers need Node.js 22.3 or later");
    const [remembered, ...args] = COMMAND;
    const program = node.getBuiltinModule("node:fs").existsSync(remembered) ? remembered : "maitre";
    this.child = node.getBuiltinModule("node:child_process").spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
    this.child.stdin.on("error", () => {}); // "close" says why
    this.readReplies();
    const closeAtExit = () => void this.close(); // so that the log is complete when the script ends
    node.once("beforeExit", closeAtExit);
    this.ended = new Promise<string>((resolve) => {
      this.child.on("error", (error: Error) => resolve(`cannot start maitre (${error.message}); put it on PATH, or run "maitre sdk" again`));
      this.child.on("close", (status: unknown, signal: unknown) => resolve(`maitre stopped (${signal ?? `status ${status}`}); see its message on stderr`));
    }).then((why) => {
      node.off("beforeExit", closeAtExit);
      if (connection === this) connection = undefined;
      this.waiting.forEach(({ reject }) => reject(new Error(why)));
    });
  }

  ask(method: string, params: string): Promise<Reply> {
    return new Promise((resolve, reject) => {
      this.waiting.set(++this.lastId, { resolve, reject });
      this.keepScriptAlive(true);
      this.child.stdin.write(`{"jsonrpc":"2.0","id":${this.lastId},"method":"${method}","params":${params}}\n`);
    });
  }

  close(): Promise<void> {
    if (connection === this) connection = undefined;
    this.keepScriptAlive(true);
    this.child.stdin.end();
    return this.ended;
  }

  // Not readline, which also ends a line at characters that JSON leaves unescaped.
  private readReplies(): void {
    let unfinished = "";
    this.child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        const reply: Reply = parse(line);
        this.waiting.get(reply.id ?? 0)?.resolve(reply);
        this.waiting.delete(reply.id ?? 0);
      }
      if (connection === this) this.keepScriptAlive(this.waiting.size > 0);
    });
  }

  private keepScriptAlive(alive: boolean): void {
    for (const handle of [this.child, this.child.stdout]) handle[alive ? "ref" : "unref"]?.();
  }
}
