// Writes each kind of argument into a request, as the numbers that reader.h expects.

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

/** The nearest number, and then what a BigInt has beyond it. */
function exact(request: Request, name: string, value: unknown): void {
  const nearest = typeof value === "bigint" ? Number(value) : checkNumber(name, value);
  request.put(nearest);
  request.put(typeof value === "bigint" && Number.isFinite(nearest) ? Number(value - BigInt(nearest)) : 0);
}

function axes(request: Request, name: string, value: unknown): void {
  request.putList(Array.isArray(value) ? checkList(name, value) : [checkInteger(name, value)]);
}

/** Whether one integer stands for every axis, and then that integer or the list. */
function perAxis(request: Request, name: string, value: unknown): void {
  const list = ArrayBuffer.isView(value) ? Array.from(value as unknown as ArrayLike<unknown>, Number) : value;
  request.put(Array.isArray(list) ? 0 : 1);
  if (Array.isArray(list)) request.putList(checkList(name, list));
  else integer(request, name, value);
}

/** The place of its Padding::Form. Listed padding goes on as perAxis does, with a list for each side. */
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

/** A tensor, or a number or a plain array that becomes one of int64. */
function integers(request: Request, name: string, value: unknown): void {
  const toInt64 = (entry: unknown): bigint => BigInt(checkInteger(`each of ${name}`, entry));
  if (typeof value === "number") value = { data: BigInt64Array.of(toInt64(value)), shape: [] };
  putTensor(request, name, Array.isArray(value) ? BigInt64Array.from(value, toInt64) : value, "input");
}

/** A tensor, or a number or a plain array that becomes one of float64, with one axis. */
function reals(request: Request, name: string, value: unknown): void {
  const isPlain = typeof value === "number" || Array.isArray(value);
  putTensor(request, name, isPlain ? Float64Array.from([value].flat(), (one, i) => checkNumber(`${name}[${i}]`, one)) : value, "input");
}

function real(request: Request, name: string, value: unknown): void {
  request.put(checkNumber(name, value));
}

/** A plain or typed array, as a tensor of float64. It may be too long for the request itself. */
function numbers(request: Request, name: string, value: unknown): void {
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) refuse(name, value, "an array of numbers");
  reals(request, name, Array.from(value as ArrayLike<unknown>));
}

/** A tensor, one rectangle as a plain array, or an array of such arrays. */
function rectangles(request: Request, name: string, value: unknown): void {
  if (!Array.isArray(value)) return putTensor(request, name, value, "input");
  const shape = Array.isArray(value[0]) ? [value.length, value[0].length] : [value.length];
  if (shape.length === 2 && value.some((one) => one?.length !== shape[1])) refuse(name, value, "arrays of one length");
  putTensor(request, name, { data: Float64Array.from(value.flat(), (one) => checkNumber(name, one)), shape }, "input");
}

/** Makes a spelling that says whether the value is a bare number, and then writes that number or the array. */
function numberOr(array: Spelling): Spelling {
  return (request, name, value, choices) => {
    const isBare = typeof value !== "object";
    request.put(isBare ? 1 : 0);
    (isBare ? real : array)(request, name, value, choices);
  };
}

/** The keys of each form of `over`, in the order of the library's variant. The first names the form. */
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

/** The number of outputs, and then each of them. */
function out(request: Request, name: string, value: unknown): void {
  const { outNames } = request;
  request.put(outNames?.length ?? 1);
  if (outNames === undefined) return output(request, name, value);
  for (const key of outNames) output(request, `${name}.${key}`, (value as Record<string, unknown>)[key]);
}

/** describer.h chooses among these by the argument's C++ type, unless bind() names one. */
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
