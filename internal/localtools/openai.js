// Gives a page that was written for window.openai that object in a host that speaks only MCP Apps.
window.openai || (() => {
  const waiting = new Map();
  let lastId = 0;
  const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const request = (method, params) => new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
  const text = (text) => [{ type: "text", text }];
  const set = (values) => {
    const globals = Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
    Object.assign(window.openai, globals);
    dispatchEvent(new CustomEvent("openai:set_globals", { detail: { globals } }));
  };
  const setContext = ({ theme, locale, displayMode, viewState, containerDimensions }) =>
    set({ theme, locale, displayMode, widgetState: viewState, maxHeight: containerDimensions?.maxHeight });
  const handlers = {
    "ui/notifications/tool-input": (params) => set({ toolInput: params.arguments }),
    "ui/notifications/tool-result": (result) => set({ toolOutput: result.structuredContent ?? null, toolResponseMetadata: result._meta ?? null }),
    "ui/notifications/host-context-changed": setContext,
    "ui/resource-teardown": () => {},
    ping: () => {},
  };
  window.openai = {
    toolInput: {}, toolOutput: null, toolResponseMetadata: null, widgetState: null, theme: "light", displayMode: "inline", locale: navigator.language,
    callTool: (name, args = {}) => request("tools/call", { name, arguments: args }),
    sendFollowUpMessage: ({ prompt }) => request("ui/message", { role: "user", content: text(prompt) }),
    requestDisplayMode: ({ mode }) => request("ui/request-display-mode", { mode }),
    openExternal: ({ href }) => request("ui/open-link", { url: href }),
    requestClose: () => post({ method: "ui/notifications/request-teardown", params: {} }),
    notifyIntrinsicHeight: (height) => post({ method: "ui/notifications/size-changed", params: { height } }),
    setWidgetState: (state) => {
      set({ widgetState: state });
      return Promise.allSettled([request("ui/set-view-state", { state }), request("ui/update-model-context", { content: text(JSON.stringify(state)) })]);
    },
  };
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    if (!data.method) {
      const asked = waiting.get(data.id);
      waiting.delete(data.id);
      return data.error ? asked?.reject(new Error(data.error.message)) : asked?.resolve(data.result);
    }
    const handler = handlers[data.method];
    handler?.(data.params ?? {});
    if (data.id !== undefined) post({ id: data.id, ...(handler ? { result: {} } : { error: { code: -32601, message: "unknown method" } }) });
  });
  // Only once the page's own scripts are listening.
  addEventListener("DOMContentLoaded", async () => {
    const { hostContext = {} } = await request("ui/initialize", {
      protocolVersion: "2026-01-26",
      appInfo: { name: document.title || "widget", version: "1" },
      appCapabilities: { availableDisplayModes: ["inline", "fullscreen", "pip"] },
    });
    setContext(hostContext);
    post({ method: "ui/notifications/initialized", params: {} });
    const page = document.documentElement;
    new ResizeObserver(() => window.openai.notifyIntrinsicHeight(Math.ceil(page.getBoundingClientRect().height))).observe(page);
  });
})();
