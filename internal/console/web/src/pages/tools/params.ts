import { isObject, type Json, type JsonObject } from "../../json";
import { asList, asObject, asText, valueAt } from "./rule";

export interface Param {
  /** Dotted, as the config names it. */
  name: string;
  type: string;
  required: boolean;
  description: string;
  choices: Json[];
}

/** Bounds what a schema whose references multiply can put on the page. */
const maxParams = 400;

function resolve(root: Json | undefined, ref: string): Json | undefined {
  if (!ref.startsWith("#")) return undefined;
  return valueAt(root, ...ref.split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")));
}

/** The schemas that together describe one value: these, their references and their branches. */
function facetsOf(root: Json | undefined, schemas: (Json | undefined)[]): JsonObject[] {
  const facets = new Set(schemas.filter(isObject));
  for (const facet of facets) {
    const linked = [resolve(root, asText(facet["$ref"])), ...["allOf", "anyOf", "oneOf"].flatMap((key) => asList(facet[key]))];
    for (const other of linked.filter(isObject)) facets.add(other);
  }
  return [...facets];
}

/** Adds the schemas of an array's items, at any depth, since a dotted name passes through arrays. */
function withItems(root: Json | undefined, facets: JsonObject[]): JsonObject[] {
  const all = new Set(facets);
  for (const facet of all) {
    for (const item of facetsOf(root, [facet["items"]])) all.add(item);
  }
  return [...all];
}

function describe(name: string, required: boolean, facets: JsonObject[]): Param {
  const types = facets.flatMap((facet) => facet["type"] ?? []).map(asText);
  return {
    name,
    required,
    type: [...new Set(types)].join(" | "),
    description: facets.map((facet) => asText(facet["description"])).find(Boolean) ?? "",
    choices: facets.flatMap((facet) => asList(facet["enum"])),
  };
}

/** Lists a tool's parameters, each followed by those nested in it. */
export function paramsOf(definition: JsonObject): Param[] {
  const root = definition["inputSchema"];
  const params: Param[] = [];
  const visit = (facets: JsonObject[], prefix: string, outer: JsonObject[]): void => {
    const fresh = facets.filter((facet) => !outer.includes(facet));
    for (const name of new Set(fresh.flatMap((facet) => Object.keys(asObject(facet["properties"]))))) {
      if (prefix !== "" && params.length >= maxParams) return;
      const inner = facetsOf(root, fresh.map((facet) => valueAt(facet, "properties", name)));
      params.push(describe(prefix + name, fresh.some((facet) => asList(facet["required"]).includes(name)), inner));
      visit(withItems(root, inner), `${prefix}${name}.`, [...outer, ...fresh]);
    }
  };
  visit(facetsOf(root, [root]), "", []);
  return params;
}
