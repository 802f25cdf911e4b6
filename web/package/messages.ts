// The library words its errors for Python. This rewrites them with the names that JavaScript uses.

import * as native from "./native.js";

const { operations, types } = native.DESCRIPTION;

/** Values, such as "channels_last", are spelled alike in both languages. */
const VALUES = new Set([
  ...types.map(({ name }) => name),
  ...Object.values(operations).flatMap((parameters) => parameters.flatMap(({ choices }) => choices)),
]);

function camelCase(word: string): string {
  return VALUES.has(word) ? word : word.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function respell(message: string, outNames?: readonly string[]): string {
  return message
    .replace(/\b[a-z][a-z\d]*(?:_[a-z\d]+)+\b/g, camelCase)
    .replace(/\((-?\d+(?:, -?\d+)+|-?\d+(?=,)),?\)/g, "[$1]")
    .replace(/shape \(\)/g, "shape []")
    .replace(/out\[(\d)\]/g, (_, place: string) => `out.${outNames?.[Number(place)]}`);
}
