import { messageOf } from "../format";
import { isObject, type Json, type JsonObject } from "../json";

/** A widget that floods the host is refused, not queued for. */
const maxOpenRequests = 32;
const teardownWait = 500;

export const invalidParams = -32602;

export class RpcError extends Error {
  constructor(message: string, readonly code = -32000, readonly data?: Json) {
    super(message);
  }
}

export type Method = (params: JsonObject, signal: AbortSignal) => Json | void | Promise<Json | void>;

/** Makes exact numbers ordinary, and drops whatever else JSON does not have. */
const plain = <T>(value: T): T => JSON.parse(JSON.stringify(value) ?? "null") as T;

/** JSON-RPC with one frame. Messages from any other window or origin are not for it. */
export class Channel {
  readonly #open = new Map<AbortController, unknown>();
  #tornDown: (() => void) | undefined;

  constructor(private readonly frame: HTMLIFrameElement, private readonly origin: string, private readonly methods: Record<string, Method>) {
    addEventListener("message", this.#receive);
  }

  notify(method: string, params: Json): void {
    this.#post({ method, params });
  }

  /** Gives the widget a moment to save its work. */
  tearDown(): Promise<void> {
    return new Promise((resolve) => {
      this.#tornDown = resolve;
      setTimeout(resolve, teardownWait);
      this.#post({ id: "teardown", method: "ui/resource-teardown", params: {} });
    });
  }

  close(): void {
    removeEventListener("message", this.#receive);
    for (const request of this.#open.keys()) request.abort();
  }

  #post(message: JsonObject): void {
    this.frame.contentWindow?.postMessage(plain({ jsonrpc: "2.0", ...message }), this.origin);
  }

  readonly #receive = ({ source, origin, data }: MessageEvent<unknown>): void => {
    if (source !== this.frame.contentWindow || origin !== this.origin || !isObject(data)) return;
    const { id, method, params } = data;
    if (method === "notifications/cancelled" && isObject(params)) {
      for (const [request, its] of this.#open) if (its === params["requestId"]) request.abort();
    } else if (typeof method === "string") {
      void this.#serve(typeof id === "string" || typeof id === "number" ? id : undefined, method, params);
    } else if (id === "teardown") {
      this.#tornDown?.();
    }
  };

  async #serve(id: string | number | undefined, name: string, params: Json | undefined): Promise<void> {
    const request = new AbortController();
    let reply: JsonObject;
    try {
      const method = Object.hasOwn(this.methods, name) ? this.methods[name] : undefined;
      if (method === undefined) throw new RpcError(`the console has no method ${name}`, -32601);
      const isNotification = name.includes("notifications/");
      if (!isNotification && this.#open.size >= maxOpenRequests) throw new RpcError(`this widget has ${maxOpenRequests} requests open; wait for one`);
      if (!isNotification) this.#open.set(request, id);
      reply = { result: (await method(isObject(params) ? plain(params) : {}, request.signal)) ?? {} };
    } catch (error) {
      reply = { error: { message: messageOf(error), ...(error instanceof RpcError ? { code: error.code, data: error.data } : { code: -32603 }) } };
    }
    this.#open.delete(request);
    if (id !== undefined && !request.signal.aborted) this.#post({ id, ...reply });
  }
}
