import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { binary, eventually, openConsole } from "./harness.js";

const root = join(import.meta.dirname, "..", "..");
const axe = createRequire(join(root, "e2e", "peers", "package.json"))("axe-core");
const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

async function run(page, tool) {
  await page.goto(`/try/${tool}`);
  await press(page, "Run");
  return page.frameLocator(".widget iframe").frameLocator("iframe");
}

const photograph = (page, name) => process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), caret: "initial" });

/** The harness's inspect does not reach into the sandbox. */
async function inspectWidget(page, html, name) {
  // oxlint-disable-next-line no-eval -- a locator is the only way into the frame, and takes no script
  await html.evaluate((_, source) => void (0, eval)(source), axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await eventually(`the board is ${colorScheme}`, async () => (await html.getAttribute("data-theme")) === colorScheme);
    const { violations } = await html.evaluate(() => window.axe.run({ preload: false }));
    await photograph(page, `${name}-${colorScheme}`);
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], colorScheme);
  }
}

for (const dialect of ["mcp", "openai"]) {
  test(`the demo's board works in the ${dialect} dialect`, async (t) => {
    const config = readFileSync(join(root, "internal", "tools", "demo", "maitre.yaml"), "utf8");
    const { page } = await openConsole(t, config.replace("[demo-server]", `[demo-server, --dialect, ${dialect}]`).replace("${MAITRE_EXECUTABLE}", JSON.stringify(binary)));
    const board = await run(page, "tasks-list_tasks");
    const html = board.locator("html");
    const shows = (column, title) => board.getByRole("region", { name: column }).getByText(title, { exact: true }).waitFor();
    await shows("Done", "Start the demo");
    assert.equal(await html.getAttribute("data-dialect"), dialect);
    await page.getByRole("status").getByText("Opened the board").waitFor();

    const title = "<b>Buy</b> milk";
    await board.getByLabel("New task").fill(title);
    await page.keyboard.press("Enter");
    await press(page, "No");
    await board.getByRole("alert").getByText(/declined/).waitFor();
    await press(board, "Add"); // the title is still there
    await press(page, "Run once");
    await shows("To do", title);
    await press(board, "Start: Connect a client");
    await press(page, "Run once");
    await shows("Doing", "Connect a client");

    await board.getByRole("checkbox", { name: "Connect a client" }).check();
    await page.getByText(/the user has selected .*Connect a client.*\(id 2, doing\)/).first().waitFor();
    await inspectWidget(page, html, `board-${dialect}`);
    await press(board, "Done: Connect a client"); // the config offers this tool under another name
    await press(page, "Run once");
    await shows("Done", "Connect a client");
    await page.getByText(/\(id 2, done\)/).first().waitFor();
    await press(board, "Ask how to start");
    await page.getByText('How should I start on "Connect a client"?').waitFor();

    await press(board, "Fullscreen");
    await board.getByRole("button", { name: "Exit fullscreen" }).waitFor();
    await photograph(page, `board-${dialect}-fullscreen`);
    const stale = await board.getByRole("region", { name: "Done" }).elementHandle();
    await page.getByRole("button", { name: "Back in place" }).focus();
    await page.keyboard.press("Control+Enter");
    await eventually("a new result is drawn in the same frame", () => stale.evaluate((column) => !column.isConnected));
    assert.ok(await board.getByRole("checkbox", { name: "Connect a client" }).isChecked());
    await press(board, "Exit fullscreen");
    await board.getByRole("button", { name: "Fullscreen", exact: true }).waitFor();
  });
}

test("a declared widget for window.openai works under MCP Apps, and follows its file", async (t) => {
  const example = join(root, "examples", "own-tools");
  const { page, dir, api } = await openConsole(t, readFileSync(join(example, "maitre.yaml"), "utf8")
    .replace(/command: \[git, log.*/, `command: [echo, "abc123 First"]`).replace(/command: \[git, show.*/, `command: [echo, "Showing {{hash}}"]`));
  const source = readFileSync(join(example, "commits.html"), "utf8");
  writeFileSync(join(dir, "commits.html"), source);
  await eventually("the tool is offered, now that it has its file", async () => JSON.stringify((await api("menu")).body.tools).includes("recent_commits"));
  const widget = await run(page, "recent_commits");
  await press(widget, "abc123 First");
  await widget.getByText("Showing abc123").waitFor();
  await photograph(page, "own-widget");
  const told = await widget.locator("body").evaluate(async () => {
    const { result } = await openai.callTool("show_commit", { hash: "abc123" });
    await openai.setWidgetState({ privateContent: "draft" });
    return [result.trim(), openai.widgetState.privateContent];
  });
  assert.deepEqual(told, ["Showing abc123", "draft"]);
  writeFileSync(join(dir, "commits.html"), source.replace("<main>", "<main><h1>Saved</h1>"));
  await widget.getByRole("heading", { name: "Saved" }).waitFor();
  await widget.getByText("abc123 First").waitFor();
});
