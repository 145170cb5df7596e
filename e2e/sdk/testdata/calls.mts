import * as everything from "./tools/everything.ts";
import * as memory from "./tools/memory.ts";
import { callRaw, close, ToolError } from "./tools/runtime.js";

await memory.createEntities({ entities: [{ name: "Ada\u2028é😀", entityType: "person", observations: [] }] });
const graph = await memory.readGraph();
console.log(graph.entities.map((entity) => entity.name).join() === "Ada\u2028é😀");
console.log((await Promise.all([1, 2].map((a) => everything.getSum({ a })))).join("|"));
console.log((await callRaw("everything-get-sum", { a: 1, b: 7 })).content[0].text);
await close();
for (const tool of ["memory-delete_entities", "everything-echo", "everything-get-env"]) {
  await callRaw(tool, { entityNames: [], message: "hi" }).then(
    (result) => console.log(result.content[0].text),
    (error) => console.log(error instanceof ToolError, error.message),
  );
}
await everything.getSum({ a: "x" as any }).catch((error) => console.log(error.name, error.tool));

export function wrongCalls() {
  // @ts-expect-error b is hidden
  everything.getSum({ a: 1, b: 2 });
  // @ts-expect-error a is required
  everything.getSum({});
  // @ts-expect-error the result has no such key
  graph.people;
}
