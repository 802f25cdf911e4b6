// The WebAssembly module: what it offers, its memory, and calls into it.

import { load } from "./load.js";

/** One argument of an operation, as its bind() in operations.cc lists it. */
export interface Parameter {
  name: string;
  role: "positional" | "required" | "option";
  /** The key of its function in spelling.ts. */
  spelling: string;
  /** The names that it may have, if it is one of a few. */
  choices: string[];
  /** Whether null stands for the default. */
  takesNull: boolean;
}

interface Description {
  backends: string[];
  types: { name: string; width: number; typeClass: number }[];
  /** In the order of their numbers. */
  operations: Record<string, Parameter[]>;
}

/** A device that is absent, has failed, or cannot hold a tensor. */
export class DeviceError extends Error {
  override name = "DeviceError";
}

/** A result in the module. One with a handle stays until it is released, and any other until the next call. */
export interface Result {
  handle: number;
  address: number;
  backend: number;
  dtype: number;
  shape: number[];
}

const wasm = await load();
const LARGEST_BLOCK = 2 ** 31 - 1;
const REPLY = wasm._argpeak_reply() / 8;

/** All of the module's memory. When it grows, this buffer is emptied and another takes its place. */
export let memory = wasm.HEAPU8.buffer;
/** The same memory. Requests and replies are written in these. */
export let numbers = new Float64Array(memory);

/** Must follow each call that may allocate. */
function followGrowth(): void {
  if (numbers.length !== 0) return;
  memory = wasm.HEAPU8.buffer;
  numbers = new Float64Array(memory);
}

export function text(): string {
  return wasm.UTF8ToString(wasm._argpeak_text());
}

wasm._argpeak_describe();
followGrowth();
export const DESCRIPTION: Description = JSON.parse(text());

function outOfMemory(): RangeError {
  return new RangeError("out of memory: the input and the results must fit in 2 GiB together");
}

/** Runs the request that starts at `numbers[request]`. */
export function perform(operation: number, request: number, needHandles: boolean): Result[] {
  const status = wasm._argpeak_perform(operation, request * 8, needHandles ? 1 : 0);
  followGrowth();
  if (status !== 0) {
    const kind = [TypeError, RangeError, DeviceError][status - 1];
    throw kind === undefined ? outOfMemory() : new kind(text());
  }
  let at = REPLY;
  const results = new Array<Result>(numbers[at++] | 0);
  for (let i = 0; i < results.length; ++i) {
    const result = {
      handle: numbers[at++] | 0,
      address: numbers[at++] | 0,
      backend: numbers[at++] | 0,
      dtype: numbers[at++] | 0,
      shape: new Array<number>(numbers[at++] | 0),
    };
    for (let axis = 0; axis < result.shape.length; ++axis) result.shape[axis] = numbers[at++];
    results[i] = result;
  }
  return results;
}

export function release(handle: number): void {
  if (handle !== 0) wasm._argpeak_release(handle);
}

export function malloc(bytes: number): number {
  const address = bytes < LARGEST_BLOCK ? wasm._malloc(bytes + 1) : 0;
  followGrowth();
  if (address === 0) throw outOfMemory();
  return address;
}

export function free(address: number): void {
  wasm._free(address);
}
