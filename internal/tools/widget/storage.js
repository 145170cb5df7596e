// Runs in the widget's frame, before its own scripts. A page with no origin throws
// at the first touch of storage or cookies, so it gets stand-ins that last as long as it does.
// oxlint-disable-next-line no-unused-vars
function provideStorage() {
  for (const name of ["localStorage", "sessionStorage"]) {
    const items = new Map();
    const value = {
      get length() {
        return items.size;
      },
      key: (index) => [...items.keys()][index] ?? null,
      getItem: (key) => items.get(String(key)) ?? null,
      setItem: (key, item) => void items.set(String(key), String(item)),
      removeItem: (key) => void items.delete(String(key)),
      clear: () => items.clear(),
    };
    Object.defineProperty(window, name, { value, configurable: true });
  }
  Object.defineProperty(document, "cookie", { get: () => "", set: () => {}, configurable: true });
}
