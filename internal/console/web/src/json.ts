// JSON that keeps numbers as they were written: a user's 9007199254740993 must stay that.

/** A number that JavaScript cannot hold exactly. It is written back as it came. */
export interface ExactNumber {
  readonly rawJSON: string;
}

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

interface RawJson {
  rawJSON?(text: string): ExactNumber;
  isRawJSON?(value: unknown): boolean;
}
const raw = JSON as RawJson;

export function isExactNumber(value: unknown): value is ExactNumber {
  return raw.isRawJSON?.(value) ?? false;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isExactNumber(value);
}

function keepExact(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  if (typeof value !== "number" || source === undefined || String(value) === source) return value;
  const exact = Number.isFinite(value) && source.replace(/\D/g, "").length <= 15;
  return exact ? value : (raw.rawJSON?.(source) ?? value);
}

/** Throws a SyntaxError, as JSON.parse does. */
export function parseJson<T = Json>(text: string): T {
  // A reviver is slow, and only long runs of digits need it.
  return (/[\d.]{16}|\de\d{3}/i.test(text) ? JSON.parse(text, keepExact) : JSON.parse(text)) as T;
}

export function prettyJson(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? "";
}
