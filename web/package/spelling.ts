// Checks each kind of JavaScript argument, and encodes it as numbers in a Request, which carries a
// call's arguments to the WebAssembly module. The function for one kind of argument is called its
// spelling. web/reader.h decodes the numbers, so the two files must agree on their order.

import { checkChoice, checkInteger, checkList, checkNumber, refuse } from "./checks.js";
import { DTYPES } from "./dtypes.js";
import * as native from "./native.js";
import type { Request } from "./request.js";
import { DeviceArray } from "./tensors.js";
import { putTensor } from "./views.js";

export type Spelling = (request: Request, name: string, value: unknown, choices: readonly string[]) => void;

const FLAGS = [false, true];

function flag(request: Request, name: string, value: unknown): void {
  request.put(checkChoice(name, value, FLAGS));
}

function integer(request: Request, name: string, value: unknown): void {
  request.put(checkInteger(name, value));
}

/**
 * Writes a number or a BigInt as two doubles whose sum is the value: the nearest double, and then
 * the remainder. One double would lose the low bits of an integer above 2^53.
 */
function exact(request: Request, name: string, value: unknown): void {
  const nearest = typeof value === "bigint" ? Number(value) : checkNumber(name, value);
  request.put(nearest);
  request.put(typeof value === "bigint" && Number.isFinite(nearest) ? Number(value - BigInt(nearest)) : 0);
}

function axes(request: Request, name: string, value: unknown): void {
  request.putList(Array.isArray(value) ? checkList(name, value) : [checkInteger(name, value)]);
}

/**
 * Writes an argument that is one integer for all axes, or a list with an integer for each axis. The
 * first is written as 1 and the integer, and the second as 0 and the list.
 */
function perAxis(request: Request, name: string, value: unknown): void {
  const list = ArrayBuffer.isView(value) ? Array.from(value as unknown as ArrayLike<unknown>, Number) : value;
  request.put(Array.isArray(list) ? 0 : 1);
  if (Array.isArray(list)) request.putList(checkList(name, list));
  else integer(request, name, value);
}

/**
 * Writes the padding's form, as in the C++ enum Padding::Form: 0 for given amounts, 1 for "same"
 * and 2 for "same_lower". "valid" is the amount 0. Amounts follow as perAxis() writes them. If they
 * are a list, it has the padding before each axis, and a second list has the padding after.
 */
function padding(request: Request, name: string, value: unknown): void {
  const form = typeof value === "string" ? checkChoice(name, value, ["valid", "same", "same_lower"]) : 0;
  request.put(form);
  if (!Array.isArray(value)) return perAxis(request, name, typeof value === "string" ? 0 : value);
  const sides = value.map((entry: unknown) => (Array.isArray(entry) ? entry : [entry, entry]));
  if (sides.some((pair) => pair.length !== 2)) refuse(name, value, "an integer or [before, after] for each axis");
  perAxis(request, name, sides.map(([before]) => before));
  request.putList(checkList(name, sides.map(([, after]) => after)));
}

function device(request: Request, name: string, value: unknown = "cpu"): void {
  const parts = /^([a-z]+)(?::(\d{1,9}))?$/.exec(String(value));
  const backend = native.DESCRIPTION.backends.indexOf(parts?.[1] ?? "");
  if (backend < 0) refuse(name, value, '"cpu" or "gl"');
  request.put(backend);
  request.put(Number(parts?.[2] ?? 0));
}

/** Writes a tensor of integers. A number or a plain array is first converted to an int64 tensor. */
function integers(request: Request, name: string, value: unknown): void {
  const toInt64 = (entry: unknown): bigint => BigInt(checkInteger(`each of ${name}`, entry));
  if (typeof value === "number") value = { data: BigInt64Array.of(toInt64(value)), shape: [] };
  putTensor(request, name, Array.isArray(value) ? BigInt64Array.from(value, toInt64) : value, "input");
}

/**
 * Writes a tensor. A number or a plain array is first converted to a float64 tensor with one axis.
 */
function reals(request: Request, name: string, value: unknown): void {
  const isPlain = typeof value === "number" || Array.isArray(value);
  putTensor(request, name, isPlain ? Float64Array.from([value].flat(), (one, i) => checkNumber(`${name}[${i}]`, one)) : value, "input");
}

function real(request: Request, name: string, value: unknown): void {
  request.put(checkNumber(name, value));
}

/**
 * Writes a plain or typed array of numbers. It is passed as a float64 tensor, rather than number by
 * number, because a request has a fixed capacity and the array may be long.
 */
function numbers(request: Request, name: string, value: unknown): void {
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) refuse(name, value, "an array of numbers");
  reals(request, name, Array.from(value as ArrayLike<unknown>));
}

/**
 * Writes rectangles as a tensor. The caller may give a tensor, a plain array with the coordinates
 * of one rectangle, or an array of such arrays.
 */
function rectangles(request: Request, name: string, value: unknown): void {
  if (!Array.isArray(value)) return putTensor(request, name, value, "input");
  const shape = Array.isArray(value[0]) ? [value.length, value[0].length] : [value.length];
  if (shape.length === 2 && value.some((one) => one?.length !== shape[1])) refuse(name, value, "arrays of one length");
  putTensor(request, name, { data: Float64Array.from(value.flat(), (one) => checkNumber(name, one)), shape }, "input");
}

/**
 * Makes the spelling for an argument that is one number or an array. It writes 1 and the number, or
 * else 0 and whatever the spelling `array` writes.
 */
function numberOr(array: Spelling): Spelling {
  return (request, name, value, choices) => {
    const isBare = typeof value !== "object";
    request.put(isBare ? 1 : 0);
    (isBare ? real : array)(request, name, value, choices);
  };
}

/**
 * The option `over` cuts an axis into sets of elements, and has six forms, such as {blocks: 4}.
 * Each entry lists the keys of one form, of which the first identifies the form. The entries are in
 * the order of the C++ std::variant Over, because a form is sent as its number.
 */
const FORMS = [["blocks"], ["offsets"], ["labels", "count"], ["rolling", "center"], ["running"], ["starts", "stops"]];

function over(request: Request, name: string, value: unknown): void {
  const given: Record<string, unknown> = Object(value);
  const place = FORMS.findIndex(([key]) => given[key] !== undefined);
  if (place < 0) refuse(name, value, "{blocks}, {offsets}, {labels, count}, {rolling, center}, {running: true} or {starts, stops}");
  for (const key in given) checkChoice(`a key of ${name}`, key, FORMS[place]);
  request.put(place + 1);
  for (const key of FORMS[place]) {
    const part = given[key];
    switch (key) {
      case "blocks":
      case "rolling":
        integer(request, key, part);
        break;
      case "count":
        request.put(part == null ? 0 : 1);
        integer(request, key, part ?? 0);
        break;
      case "center":
        flag(request, key, part ?? false);
        break;
      case "running":
        checkChoice(key, part, [true]);
        break;
      default:
        integers(request, key, part ?? refuse(key, part, "given"));
    }
  }
}

function output(request: Request, name: string, value: unknown): void {
  if (!(value instanceof DeviceArray || ArrayBuffer.isView(value) || "data" in Object(value))) {
    throw new TypeError(`${name} must be a tensor, such as one from allocate()`);
  }
  putTensor(request, name, value, "output");
}

/**
 * Writes the option `out`, the caller's tensors for the results: their count, and then each tensor.
 */
function out(request: Request, name: string, value: unknown): void {
  const { outNames } = request;
  request.put(outNames?.length ?? 1);
  if (outNames === undefined) return output(request, name, value);
  for (const key of outNames) output(request, `${name}.${key}`, (value as Record<string, unknown>)[key]);
}

/**
 * All the spellings, by name. The module gives each argument one of these names. web/describer.h
 * derives it from the argument's C++ type, unless bind() in web/operations.cc states a name.
 */
export const SPELLINGS: Record<string, Spelling | undefined> = {
  choice: (request, name, value, choices) => request.put(checkChoice(name, value, choices)),
  dtype: (request, name, value) => request.put(checkChoice(name, value, DTYPES)),
  setting: numberOr(reals),
  quantiles: numberOr(numbers),
  tensor: (request, name, value) => putTensor(request, name, value, "input"),
  mask: (request, name, value) => putTensor(request, name, value, "mask"),
  flag,
  integer,
  real,
  numbers,
  rectangles,
  exact,
  axes,
  perAxis,
  padding,
  device,
  integers,
  reals,
  over,
  out,
};
