// Runs in the widget's frame, before its own scripts: ChatGPT's window.openai, as a client of MCP Apps.
// It starts with what is already known, since some widgets read toolOutput only once.
// The host is the console, or any other for a page that carries this script.
// oxlint-disable-next-line no-unused-vars
function provideOpenAI({ context, input, result, appCapabilities = {} }) {
  const waiting = new Map();
  let lastId = 0;
  let sizesItself = false;

  const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...JSON.parse(JSON.stringify(message)) }, "*");
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      const id = `openai-${++lastId}`;
      waiting.set(id, { resolve, reject });
      post({ id, method, params });
    });
  // For the methods that a host need not have.
  const offer = (method, params) =>
    request(method, params).catch((error) => {
      if (error.code !== -32601) throw error;
    });
  const reportHeight = (height) => post({ method: "ui/notifications/size-changed", params: { height: Math.ceil(height) } });
  const unsupported = (name) => () => Promise.reject(new Error(`this host has no window.openai.${name}`));

  const fromResult = (r) => ({ toolOutput: r?.structuredContent ?? null, toolResponseMetadata: r?._meta ?? null });
  const fromContext = ({ theme, locale, displayMode, containerDimensions: size, safeAreaInsets, deviceCapabilities }) => ({
    theme, locale, displayMode,
    view: displayMode && { mode: displayMode },
    maxHeight: size?.height ?? size?.maxHeight,
    safeArea: safeAreaInsets && { insets: safeAreaInsets },
    userAgent: deviceCapabilities && { device: { type: "desktop" }, capabilities: deviceCapabilities },
  });

  // The properties change first, so that a listener finds them new.
  function setGlobals(values) {
    const changed = Object.entries(values).filter(([key, value]) => value !== undefined && JSON.stringify(value) !== JSON.stringify(openai[key]));
    if (changed.length > 0) announce(Object.fromEntries(changed));
  }
  function announce(globals) {
    Object.assign(openai, globals);
    dispatchEvent(new CustomEvent("openai:set_globals", { detail: { globals } }));
  }

  // A model reads all of the state, unless the widget has set a part aside for it.
  async function setWidgetState(state) {
    announce({ widgetState: state ?? null });
    await offer("ui/set-view-state", { state: state ?? null });
    const divided = typeof state === "object" && state !== null && ("modelContent" in state || "privateContent" in state);
    const shown = divided ? state.modelContent : state;
    const text = typeof shown === "string" ? shown : JSON.stringify(shown);
    await offer("ui/update-model-context", { content: shown === undefined || shown === null ? [] : [{ type: "text", text }] });
  }

  async function callTool(name, args) {
    const reply = await request("tools/call", { name, arguments: args ?? {} });
    const texts = (reply.content ?? []).filter(({ type }) => type === "text").map(({ text }) => text);
    return { result: texts.join("\n"), meta: reply._meta, ...reply };
  }

  const openai = (window.openai = {
    ...fromContext(context), ...fromResult(result),
    toolInput: input,
    widgetState: context.viewState ?? null,
    setWidgetState, callTool,
    sendFollowUpMessage: async ({ prompt }) => {
      const { isError } = await request("ui/message", { role: "user", content: [{ type: "text", text: prompt }] });
      if (isError) throw new Error("the message was not posted");
    },
    requestDisplayMode: ({ mode }) => request("ui/request-display-mode", { mode }),
    openExternal: ({ href }) => request("ui/open-link", { url: href }).then(() => {}),
    notifyIntrinsicHeight: (height) => {
      sizesItself = true;
      reportHeight(height);
    },
    requestClose: async () => post({ method: "ui/notifications/request-teardown", params: {} }),
    setOpenInAppUrl: async () => {},
    requestModal: unsupported("requestModal"), uploadFile: unsupported("uploadFile"), getFileDownloadUrl: unsupported("getFileDownloadUrl"),
  });

  const page = document.documentElement;
  page.lang = context.locale;

  addEventListener("message", (event) => {
    if (event.source !== parent) return;
    const { id, method, params, result: reply, error } = event.data ?? {};
    const asker = waiting.get(id);
    if (asker && method === undefined) {
      event.stopImmediatePropagation(); // the page may have an MCP Apps client too, which did not ask
      waiting.delete(id);
      if (error) asker.reject(Object.assign(new Error(error.message), { code: error.code }));
      else asker.resolve(reply);
    }
    if (method === "ui/notifications/tool-input") setGlobals({ toolInput: params.arguments });
    if (method === "ui/notifications/tool-result") setGlobals(fromResult(params));
    if (method === "ui/notifications/host-context-changed") setGlobals(fromContext(params));
    if (id !== undefined && (method === "ping" || method === "ui/resource-teardown")) post({ id, result: {} });
  });

  // By then the page's own listeners are in place.
  addEventListener("DOMContentLoaded", async () => {
    const { hostContext = {} } = await request("ui/initialize", { protocolVersion: "2026-01-26", appInfo: { name: "window.openai", version: "1" }, appCapabilities });
    setGlobals({ ...fromContext(hostContext), widgetState: openai.widgetState ?? hostContext.viewState });
    post({ method: "ui/notifications/initialized", params: {} });
    // ChatGPT sizes a frame to its content unasked.
    new ResizeObserver(() => sizesItself || reportHeight(page.getBoundingClientRect().height)).observe(page);
  });
}
