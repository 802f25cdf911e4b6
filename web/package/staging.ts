// WebAssembly can reach only its own module's memory. So this file copies a call's input arrays
// into that memory before the call, and copies the results back into the caller's `out` arrays
// after it.

import type { Storage, TypedArray } from "./dtypes.js";
import * as native from "./native.js";

/**
 * One tensor to be copied: the elements from `begin` to end - 1 of `data`, an array outside the
 * module's memory. `address` is where the copy lies in the module, once copyIn() has run.
 */
export interface Copy {
  /** The argument's name, for messages. */
  name: string;
  data: TypedArray;
  storage: Storage;
  begin: number;
  end: number;
  isOutput: boolean;
  /**
   * The index in `native.numbers` of the tensor's address among the call's encoded arguments. That
   * entry starts as an offset within the copy, and copyIn() adds the copy's address to it.
   */
  addressPlace: number;
  address: number;
}

/**
 * The size of a block that is allocated once and reused by every call. Copies that fit are placed
 * in it one after another, so that they need no allocation of their own.
 */
const SHARED_BYTES = 65536;
const SHARED = native.malloc(SHARED_BYTES);

function partOf({ data, begin, end }: Copy): Uint8Array {
  return (end - begin === data.length ? data : data.subarray(begin, end)) as Uint8Array;
}

function byteOf({ data, storage }: Copy, element: number): number {
  return data.byteOffset + element * storage.width;
}

/**
 * Throws if an output shares bytes with another tensor of the call. The C++ library cannot detect
 * that, because it sees only the copies, which never overlap.
 */
function checkApart(out: Copy, copies: readonly Copy[]): void {
  for (const other of copies) {
    if (other === out || other.data.buffer !== out.data.buffer) continue;
    const begin = Math.max(byteOf(out, out.begin), byteOf(other, other.begin));
    const end = Math.min(byteOf(out, out.end), byteOf(other, other.end));
    if (begin < end) throw new RangeError(`${out.name} overlaps ${other.name}: it needs memory of its own`);
  }
}

export function copyIn(copies: readonly Copy[]): void {
  let used = 0;
  for (const copy of copies) {
    const { storage } = copy;
    const bytes = (copy.end - copy.begin) * storage.width;
    if (used + bytes < SHARED_BYTES) {
      copy.address = SHARED + used;
      used += (bytes + 15) & -16;
    } else {
      copy.address = native.malloc(bytes);
    }
    native.numbers[copy.addressPlace] += copy.address;
    if (copy.isOutput) checkApart(copy, copies);
    else if (bytes > 0) storage.memory().set(partOf(copy), copy.address / storage.width);
  }
}

export function copyOut(copies: readonly Copy[]): void {
  for (const { isOutput, data, storage, begin, end, address } of copies) {
    if (!isOutput || begin === end) continue;
    const first = address / storage.width;
    (data as Uint8Array).set(storage.memory().subarray(first, first + end - begin), begin);
  }
}

export function freeCopies(copies: readonly Copy[]): void {
  for (const { address } of copies) {
    const isShared = address >= SHARED && address < SHARED + SHARED_BYTES;
    if (!isShared && address !== 0) native.free(address);
  }
}
