// The C++ library's error messages use Python's names and notation. This file rewrites them for
// JavaScript: index_dtype becomes indexDtype, the shape (2, 3) becomes [2, 3], and out[0] becomes,
// for example, out.values.

import * as native from "./native.js";

const { operations, types } = native.DESCRIPTION;

/**
 * The words that must not be changed to camelCase: names of types, and values of options such as
 * "channels_last". JavaScript spells those as Python does.
 */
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
