import { isObject, type Json, type JsonObject } from "../json";
import { textOf } from "../results/Content";
import { Channel, invalidParams, type Method, RpcError } from "./channel";
import { allModes } from "./context";
import { askServer, type Caller, download, openLink } from "./requests";
import type { DisplayMode, WidgetPage, WidgetProps } from "./types";

const protocolVersion = "2026-01-26";
const maxStateBytes = 256 << 10;

/** What the host needs of the component that shows it, as that is now. */
export interface Surroundings extends Caller, Pick<WidgetProps, "input" | "result" | "cancelled" | "callId" | "state" | "onState" | "onModelContext" | "onMessage"> {
  version: string;
  definition: JsonObject;
  context: JsonObject;
  mode: DisplayMode;
  setMode: (mode: DisplayMode) => void;
  setModes: (modes: DisplayMode[]) => void;
  setHeight: (height: number) => void;
  onLoad: () => void;
  onClose: () => void;
}

/** The specification shows one block where the SDK sends a list. */
const blocksOf = (content: Json | undefined): Json[] => (Array.isArray(content) ? content : [content]).filter(isObject);

function limited<T>(what: string, value: T): T {
  if (new Blob([JSON.stringify(value)]).size > maxStateBytes) throw new RpcError(`${what} is over ${maxStateBytes} bytes; keep the bulk on the server`, invalidParams);
  return value;
}

/** The host's side of MCP Apps, for one load of one page. */
export class Host {
  readonly #channel: Channel;
  #ready = false;
  #modes: readonly DisplayMode[];
  /** The JSON of what the widget was last told, by subject. */
  #told = new Map<string, string>();

  constructor(private readonly frame: HTMLIFrameElement, private readonly page: WidgetPage, private readonly now: () => Surroundings) {
    this.#modes = page.display_modes ?? allModes;
    this.#channel = new Channel(frame, new URL(page.sandbox_url).origin, this.#methods());
  }

  /** Tells the widget whatever has changed: its surroundings, then the input, then the call's end. */
  sync(): void {
    if (!this.#ready) return;
    const { input, result, cancelled, callId } = this.now();
    const changes = this.#contextChanges();
    if (Object.keys(changes).length > 0) this.#channel.notify("ui/notifications/host-context-changed", changes);
    if (this.#isNew("call", [callId, input])) {
      this.#told.delete("end");
      this.#channel.notify("ui/notifications/tool-input", { arguments: input });
    }
    if (!this.#isNew("end", [result, cancelled])) return;
    if (result !== undefined) this.#channel.notify("ui/notifications/tool-result", result);
    else if (cancelled !== undefined) this.#channel.notify("ui/notifications/tool-cancelled", { reason: cancelled });
  }

  async tearDown(): Promise<void> {
    if (!this.#ready) return;
    this.#ready = false;
    await this.#channel.tearDown();
  }

  close(): void {
    void this.tearDown();
    this.#channel.close();
  }

  #isNew(subject: string, value: unknown): boolean {
    const [before, text] = [this.#told.get(subject), JSON.stringify(value)];
    this.#told.set(subject, text);
    return before !== text;
  }

  #contextChanges(): JsonObject {
    const { context, definition } = this.now();
    return Object.fromEntries(Object.entries({ ...context, toolInfo: { tool: definition } }).filter(([key, value]) => this.#isNew(key, value)));
  }

  #methods(): Record<string, Method> {
    const relay = (method: string): [string, Method] => [method, (params, signal) => askServer(this.now(), method, params, signal)];
    return {
      ...Object.fromEntries(["tools/call", "tools/list", "resources/read", "resources/list"].map(relay)),
      ping: () => {},
      "ui/notifications/sandbox-proxy-ready": () => this.#load(),
      "ui/initialize": (params) => this.#initialize(params),
      "ui/notifications/initialized": () => {
        this.#ready = true;
        // A page may have two clients, window.openai and its own, and each needs the call.
        this.#told.delete("call");
        this.sync();
      },
      "ui/notifications/size-changed": ({ height }) => {
        if (typeof height === "number") this.now().setHeight(height);
      },
      "ui/notifications/request-teardown": () => this.now().onClose(),
      "notifications/message": ({ level, data }) => console.info(`${this.page.widget.uri} ${textOf(level)}:`, data),
      "ui/request-display-mode": ({ mode }) => this.#changeMode(mode),
      "ui/set-view-state": ({ state = null }) => this.now().onState?.(limited("the state", state)),
      "ui/update-model-context": ({ content, structuredContent }) =>
        this.now().onModelContext?.(limited("the model's context", { content: blocksOf(content), structuredContent })),
      "ui/message": async ({ content }, signal) => ({ isError: !(await this.#followUp(blocksOf(content), signal)) }),
      "ui/open-link": async ({ url }, signal) => ({ isError: !(await openLink(this.now().ask, textOf(url), signal)) }),
      "ui/download-file": async ({ contents }, signal) => ({ isError: !(await download(this.now(), blocksOf(contents), signal)) }),
    };
  }

  #load(): void {
    const { html, csp, permissions, openai } = this.page;
    const { context, state, input, result, onLoad } = this.now();
    this.#channel.notify("ui/notifications/sandbox-resource-ready", {
      html, csp, permissions, theme: context["theme"],
      openai: openai ? { context: { ...context, viewState: state }, input, result } : undefined,
    });
    onLoad();
  }

  #initialize({ appCapabilities }: JsonObject): Json {
    const { version, state, setModes, onModelContext, onMessage } = this.now();
    const declared = isObject(appCapabilities) ? appCapabilities["availableDisplayModes"] : undefined;
    if (Array.isArray(declared)) setModes((this.#modes = allModes.filter((mode) => declared.includes(mode))));
    this.#told.clear();
    return {
      protocolVersion,
      hostInfo: { name: "maitre", version },
      hostCapabilities: {
        openLinks: {}, downloadFile: {}, serverTools: {}, serverResources: {}, logging: {},
        sandbox: { csp: this.page.csp, permissions: this.page.permissions },
        viewState: { maxBytes: maxStateBytes },
        updateModelContext: onModelContext && { text: {}, structuredContent: {} },
        message: onMessage && { text: {} },
      },
      hostContext: { ...this.#contextChanges(), viewState: isObject(state) ? state : null },
    };
  }

  #changeMode(wanted: Json | undefined): Json {
    const { mode, setMode } = this.now();
    const granted = allModes.find((known) => known === wanted && (known === "inline" || this.#modes.includes(known))) ?? mode;
    if (granted !== mode) setMode(granted);
    return { mode: granted };
  }

  /** A message speaks as the user, so one that follows no act of theirs in the widget is shown first. */
  async #followUp(blocks: Json[], signal: AbortSignal): Promise<boolean> {
    if (blocks.length === 0) throw new RpcError("content must be a content block, or a list of them", invalidParams);
    if (this.now().onMessage === undefined) throw new RpcError("there is no conversation here to post to");
    const acted = navigator.userActivation.isActive && document.activeElement === this.frame;
    const detail = blocks.filter(isObject).map((block) => textOf(block["text"]) || `(${textOf(block["type"])})`).join("\n");
    if (!acted && !(await this.now().ask({ title: "The widget wants to post a message as you", detail, yes: "Post" }, signal))) return false;
    await this.now().onMessage?.(blocks);
    return true;
  }
}
