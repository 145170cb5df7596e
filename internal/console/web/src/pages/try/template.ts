// URI templates (RFC 6570), with one string for each variable.

const expressions = /\{([+#./;?&]?)([^{}]*)\}/g;

const nameOf = (variable: string): string => variable.replace(/\*$|:\d+$/, "");

/** Each variable, and whether the URI makes no sense without it. */
export function variablesOf(template: string): { name: string; required: boolean }[] {
  return [...template.matchAll(expressions)].flatMap(([, operator, list = ""]) =>
    list.split(",").map((variable) => ({ name: nameOf(variable), required: operator === "" || operator === "+" })));
}

function encode(text: string, keepReserved: boolean): string {
  if (keepReserved) return encodeURI(text.toWellFormed()).replace(/%5B|%5D/g, decodeURIComponent).replace(/%25([\da-f]{2})/gi, "%$1");
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}

export function expand(template: string, valueOf: (name: string) => string): string {
  return template.replace(expressions, (_, operator: string, list: string) => {
    const parts = list.split(",").filter((variable) => valueOf(nameOf(variable)) !== "").map((variable) => {
      const length = Number(/:(\d+)$/.exec(variable)?.[1] ?? Infinity);
      const text = encode(Array.from(valueOf(nameOf(variable))).slice(0, length).join(""), operator === "+" || operator === "#");
      return /[;?&]/.test(operator) ? `${nameOf(variable)}=${text}` : text;
    });
    const separator = operator === "?" ? "&" : /[./;&]/.test(operator) ? operator : ",";
    return parts.length === 0 ? "" : operator.replace("+", "") + parts.join(separator);
  });
}
