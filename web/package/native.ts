// Commands to the WebAssembly module, and the memory that they use.

import instantiate from "./wasm.js";

export const enum Command {
  reduce,
  pool,
  unpool,
  topk,
  kth,
  topkMask,
  mostLikely,
  sample,
  argmaxResized,
  findPeaks,
  localExtrema,
  toDevice,
  release,
  devices,
  describe,
  types,
}

/** A field that is left out keeps the library's default. */
export type Request = Record<string, readonly number[] | undefined>;

/** A device that is absent, has failed, or cannot hold a tensor. */
export class DeviceError extends Error {
  override name = "DeviceError";
}

/** A tensor that the module owns until it is released. */
export interface Owned {
  handle: number;
  address: number;
  backend: number;
  dtype: number;
  shape: number[];
}

const wasm = await instantiate();
wasm.names = {};
const start = wasm._argpeak_numbers() / 8;
const LARGEST_BLOCK = 2 ** 31 - 1;

function outOfMemory(): RangeError {
  return new RangeError("out of memory: the input and the results must fit in 2 GiB together");
}

export function text(): string {
  return wasm.UTF8ToString(wasm._argpeak_text());
}

/** The library's messages have Python's names and tuples. */
function respelt(message: string): string {
  return message
    .replace(/\b(index_dtype|ceil_mode|return_indices|to_device|input_size|output_size|find_peaks)\b/g, (name) =>
      name.replace(/_(.)/, (_, letter: string) => letter.toUpperCase()),
    )
    .replace(/\((-?\d+(?:, -?\d+)+|-?\d+(?=,)),?\)/g, "[$1]")
    .replace(/shape \(\)/g, "shape []");
}

/** Returns the `results` tensors that the command makes. */
export function perform(command: Command, request: Request = {}, results = 0): Owned[] {
  wasm.request = request;
  const status = wasm._argpeak_perform(command);
  if (status !== 0) {
    const kind = [TypeError, RangeError, DeviceError][status - 1];
    throw kind === undefined ? outOfMemory() : new kind(respelt(text()));
  }
  let at = start;
  const next = (): number => wasm.HEAPF64[at++];
  const owned: Owned[] = [];
  while (owned.length < results) {
    const one: Owned = { handle: next(), address: next(), backend: next(), dtype: next(), shape: [] };
    for (let left = next(); left > 0; --left) one.shape.push(next());
    owned.push(one);
  }
  return owned;
}

export function release(handle: number): void {
  perform(Command.release, { handle: [handle] });
}

/** All of the module's memory. When it grows, this buffer is emptied and another takes its place. */
export function memory(): Uint8Array {
  return wasm.HEAPU8;
}

export function malloc(bytes: number): number {
  const address = bytes < LARGEST_BLOCK ? wasm._malloc(bytes + 1) : 0;
  if (address === 0) throw outOfMemory();
  return address;
}

export function free(address: number): void {
  wasm._free(address);
}
