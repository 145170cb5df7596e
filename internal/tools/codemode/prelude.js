// Runs in the sandbox before the script. It gives the script `tools`, `args` and
// `console`, starts it, and returns the function that the engine steps it with.
(function begin(script, startMessage) {
  "use strict";
  const host = globalThis.host;
  delete globalThis.host;
  const { parse: roundingParse, stringify, rawJSON } = JSON;

  // An integer that a number would round is a BigInt, on the way in and on the way out.
  JSON.parse = function parse(text, reviver) {
    if (!/\d{16}/.test(text)) return roundingParse(text, reviver);
    return roundingParse(text, function (key, value, context) {
      if (typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context.source)) {
        value = BigInt(context.source);
      }
      return typeof reviver === "function" ? reviver.call(this, key, value, context) : value;
    });
  };
  const parse = JSON.parse;
  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() { return rawJSON(String(this)); },
    writable: true,
    configurable: true,
  });

  // encode is JSON.stringify, but for what that would turn into {} or pass off as exact.
  function encode(value, onRounded) {
    return stringify(value, (_, item) => {
      if (typeof item === "number") {
        if (Math.abs(item) > Number.MAX_SAFE_INTEGER && Math.abs(item) < 1e21) onRounded(item);
      } else if (typeof item === "object") {
        if (item instanceof Promise) throw new TypeError("a Promise is not data; await it, or a list of them with Promise.all");
        if (item instanceof Error) return String(item);
        if (item instanceof Map) return Object.fromEntries(item);
        if (item instanceof Set) return [...item];
      }
      return item;
    });
  }

  function show(value) {
    if (typeof value !== "object" || value instanceof Error || value instanceof RegExp) return String(value);
    try {
      return encode(value, () => {}) ?? String(value);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  let logHasRoom = true;
  function log(...values) {
    if (logHasRoom) logHasRoom = host("log", values.map(show).join(" "));
  }

  function fail(thrown) {
    host("reserve");
    host("threw", show(thrown), thrown instanceof Error ? String(thrown.stack) : "");
  }

  const start = parse(startMessage);
  const queued = []; // calls that wait for their turn
  const open = new Map(); // calls that wait for their reply, by id
  let calls = 0;
  let result; // as JSON, once the script has returned

  class ToolError extends Error {}
  ToolError.prototype.name = "ToolError";

  function call(name, input = {}) {
    if (++calls > start.calls) {
      fail(new RangeError(`the script was stopped at its limit of ${start.calls} tool calls, and earlier ones may have acted; do less in one run`));
    }
    const error = new ToolError(""); // made now, while the stack still has the caller's line
    return new Promise((resolve, reject) => {
      const json = encode(input, (number) => {
        throw new RangeError(`${number} is beyond 2^53, so it may have been rounded; pass a BigInt or a string`);
      });
      queued.push({ id: String(calls), name, json: json ?? "null", resolve, reject, error });
      dispatch();
    });
  }

  function dispatch() {
    while (queued.length > 0 && open.size < start.parallel) {
      const next = queued.shift();
      open.set(next.id, next);
      host("call", next.id, next.name, next.json);
    }
  }

  function settle(reply) {
    const { id, name, resolve, reject, error } = open.get(String(reply.id));
    open.delete(id);
    if (reply.error === undefined) {
      resolve(reply.value);
    } else {
      reject(Object.assign(error, { message: `${name}: ${reply.error}`, tool: name }));
      if (result !== undefined) log(`[a call that the script did not wait for failed] ${error.message}`);
    }
    dispatch();
  }

  // Any name can be called, so that a wrong one is answered with the nearest.
  const known = Object.create(null);
  for (const name of start.tools) known[name] = (input) => call(name, input);
  const isProbe = (name) => typeof name === "symbol" || name === "then" || name === "toJSON";
  globalThis.tools = new Proxy(known, {
    get: (_, name) => known[name] ?? (isProbe(name) ? undefined : (input) => call(name, input)),
  });
  globalThis.args = start.args;
  globalThis.console = { log, info: log, warn: log, error: log, debug: log, dir: log, table: log };

  script()
    .then((value) => {
      if (typeof value === "function") throw new TypeError("the script returned a function; write the function's body, and return data");
      let rounded;
      result = encode(value, (number) => (rounded = number)) ?? "null";
      if (rounded) log(`[${rounded} in the result is beyond 2^53, so it may have been rounded; a BigInt stays exact]`);
    })
    .catch(fail);

  // With a reply, step delivers it. Without one, the script has gone as far as it can.
  return function step(reply) {
    if (reply !== undefined) return settle(parse(reply));
    if (open.size > 0) return; // calls that were started are seen through, awaited or not
    if (result !== undefined) host("done", result);
    fail("the script waits for a promise that nothing will ever settle");
  };
});
