// The library's element types, and the typed arrays that hold them.

import * as native from "./native.js";

type Bits = 8 | 16 | 32 | 64;
export type DType = "bool" | `int${Bits}` | `uint${Bits}` | `float${Exclude<Bits, 8>}` | "bfloat16"
  | "float8_e4m3fn" | "float8_e5m2";

// By the library's TypeClass, then by width. A float that JavaScript lacks is held as its bits.
const ARRAYS = [
  [Uint8Array],
  [Int8Array, Int16Array, Int32Array, BigInt64Array],
  [Uint8Array, Uint16Array, Uint32Array, BigUint64Array],
  [Uint8Array, Uint16Array, Float32Array, Float64Array],
] as const;
export type TypedArray = InstanceType<typeof ARRAYS[number][number]> | Uint8ClampedArray;

export const DTYPES = native.DESCRIPTION.types.map(({ name }) => name as DType);

/** One class of typed array. The declared Uint8Array stands for that class, whichever it is. */
export class Storage {
  /** The place in DTYPES of the type that such an array holds by default, or -1. */
  readonly dtype: number;
  readonly width: number;
  readonly constructorOf: Uint8ArrayConstructor;
  private view = new Uint8Array();

  constructor(readonly name: string) {
    this.constructorOf = globalThis[name as "Uint8Array"];
    this.dtype = DTYPES.indexOf(name.replace(/Big|Clamped|Array/g, "").toLowerCase() as DType);
    this.width = this.constructorOf.BYTES_PER_ELEMENT;
  }

  /** The module's memory as such an array. A copy between two arrays of one class keeps every bit. */
  memory(): Uint8Array {
    if (this.view.length === 0) this.view = new this.constructorOf(native.memory);
    return this.view;
  }
}

const storages = new Map<string, Storage>();

/** By name, so that an array from another frame or worker is known too. */
export function storageNamed(name: string): Storage {
  let storage = storages.get(name);
  if (storage === undefined) storages.set(name, (storage = new Storage(name)));
  return storage;
}

/** The storage of each of DTYPES. */
export const STORAGES = native.DESCRIPTION.types.map(({ width, typeClass }) =>
  storageNamed(ARRAYS[typeClass][Math.log2(width)].name),
);
