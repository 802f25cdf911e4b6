// Copies a call's tensors into the module's memory, and its outputs back.

import type { Storage, TypedArray } from "./dtypes.js";
import * as native from "./native.js";

/** The elements from `begin` to `end` of an array in JavaScript's own memory. */
export interface Copy {
  /** The argument's name, for messages. */
  name: string;
  data: TypedArray;
  storage: Storage;
  begin: number;
  end: number;
  isOutput: boolean;
  /** The place in `native.numbers` to which the copy's address must be added. */
  addressPlace: number;
  address: number;
}

/** Small copies share this block, so that they need no allocation. */
const SHARED_BYTES = 65536;
const SHARED = native.malloc(SHARED_BYTES);

function partOf({ data, begin, end }: Copy): Uint8Array {
  return (end - begin === data.length ? data : data.subarray(begin, end)) as Uint8Array;
}

function byteOf({ data, storage }: Copy, element: number): number {
  return data.byteOffset + element * storage.width;
}

/** The library cannot check this, because it sees only the copies, which are apart. */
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
