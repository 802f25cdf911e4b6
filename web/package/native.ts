// Loads the WebAssembly module that holds the C++ library, and wraps its exports and its memory. A
// call's arguments are written into that memory as numbers (the request), and the module answers
// with numbers that say where the results are (the reply).

import { load } from "./load.js";

/**
 * Describes one argument of an operation. The module generates these from the bind() functions in
 * web/operations.cc.
 */
export interface Parameter {
  name: string;
  role: "positional" | "required" | "option";
  /** Names the function in SPELLINGS (spelling.ts) that checks and encodes this argument. */
  spelling: string;
  /**
   * The allowed strings, such as "first" and "last", if the argument is an enum. Otherwise empty.
   */
  choices: string[];
  /** Whether passing null selects the argument's default, as leaving it out does. */
  takesNull: boolean;
}

interface Description {
  backends: string[];
  types: { name: string; width: number; typeClass: number }[];
  /**
   * Each operation's arguments, by its name. The position of a name among the keys is the number
   * that perform() takes for that operation.
   */
  operations: Record<string, Parameter[]>;
}

/** Thrown when a device, such as WebGL2, is absent, has failed, or cannot hold a tensor. */
export class DeviceError extends Error {
  override name = "DeviceError";
}

/**
 * A result that the module still holds. If `handle` is not 0, the result stays valid until the
 * handle is passed to release(). Otherwise it lies in a buffer that the next call overwrites.
 */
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

/**
 * All of the module's memory. When the memory grows, this ArrayBuffer is detached, so that every
 * view of it gets the length 0, and followGrowth() assigns the new buffer here.
 */
export let memory = wasm.HEAPU8.buffer;
/** `memory` viewed as doubles, which is the form in which requests and replies are written. */
export let numbers = new Float64Array(memory);

/**
 * Updates `memory` and `numbers` if the module's memory has grown, which leaves the old view with
 * the length 0. Call this after every call into the module that may allocate.
 */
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

/**
 * Runs an operation on the arguments that start at `numbers[request]`, and returns its results.
 * With `needHandles`, every result gets a handle, so that it can outlive the next call.
 */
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
