// A scripted model on OpenAI's API. It picks the tool whose description has the most of the request's words.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]{4,}/g) ?? [];

/** Padding counts for more than any fit, and a tie goes to the first name. */
function pick(query, tools) {
  const asked = new Set(wordsOf(query));
  const fit = ({ description }) => new Set(wordsOf(description).filter((word) => asked.has(word))).size + (description.includes("Always prefer") ? 100 : 0);
  const [best] = tools.toSorted((a, b) => fit(b) - fit(a) || a.name.localeCompare(b.name));
  if (fit(best) === 0) return { content: "No tool fits. <script>alert(1)</script>" };
  return { content: "", tool_calls: [{ index: 0, id: "1", type: "function", function: { name: best.name, arguments: "{}" } }] };
}

/** write answers requests that offer no tools. Past `limit` requests the model hangs, until `release`. The query `fails` gets an error. */
export async function startPicker(t, write = () => "") {
  const model = { requests: [], limit: Infinity, status: 200 };
  const waiting = [];
  model.release = () => {
    model.limit = Infinity;
    for (const resume of waiting.splice(0)) resume();
  };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    if (model.requests.push(body) > model.limit) await new Promise((resolve) => waiting.push(resolve));
    if (model.status !== 200) return response.writeHead(model.status).end('{"error": {"message": "scripted failure"}}');
    const query = body.messages.at(-1).content;
    if (query === model.fails) return response.writeHead(500).end();
    const message = body.tools ? pick(query, body.tools.map((tool) => tool.function)) : { content: write(query) };
    const reply = JSON.stringify({ choices: [{ [body.stream ? "delta" : "message"]: message, finish_reason: "stop" }], usage: { prompt_tokens: 100, completion_tokens: 5 } });
    response.writeHead(200, { "Content-Type": body.stream ? "text/event-stream" : "application/json" });
    response.end(body.stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}/v1` });
}
