// Maps the library's element types (dtypes) to the classes of typed array that hold them. "The
// module" is the WebAssembly module, which reports the list of types when it loads.

import * as native from "./native.js";

type Bits = 8 | 16 | 32 | 64;
export type DType = "bool" | `int${Bits}` | `uint${Bits}` | `float${Exclude<Bits, 8>}` | "bfloat16"
  | "float8_e4m3fn" | "float8_e5m2";

// The class of typed array for each element type. The rows are bools, signed integers, unsigned
// integers and floats, as in the C++ enum TypeClass. The columns are widths of 1, 2, 4 and 8 bytes.
// Floats of 1 or 2 bytes are held as their raw bits, in an unsigned array.
const ARRAYS = [
  [Uint8Array],
  [Int8Array, Int16Array, Int32Array, BigInt64Array],
  [Uint8Array, Uint16Array, Uint32Array, BigUint64Array],
  [Uint8Array, Uint16Array, Float32Array, Float64Array],
] as const;
export type TypedArray = InstanceType<typeof ARRAYS[number][number]> | Uint8ClampedArray;

export const DTYPES = native.DESCRIPTION.types.map(({ name }) => name as DType);

/**
 * Describes one class of typed array, such as Float32Array. The members below are declared with
 * Uint8Array only to give TypeScript one concrete type. At run time they have the class `name`.
 */
export class Storage {
  /**
   * The index in DTYPES of the type that this class holds by default, such as float32 for
   * Float32Array. It is -1 if the library has no such type.
   */
  readonly dtype: number;
  readonly width: number;
  readonly constructorOf: Uint8ArrayConstructor;
  private view = new Uint8Array();

  constructor(readonly name: string) {
    this.constructorOf = globalThis[name as "Uint8Array"];
    this.dtype = DTYPES.indexOf(name.replace(/Big|Clamped|Array/g, "").toLowerCase() as DType);
    this.width = this.constructorOf.BYTES_PER_ELEMENT;
  }

  /**
   * Returns the module's whole memory as an array of this class. Copies use it because set() keeps
   * every bit between arrays of one class, whereas between two classes it converts the values.
   */
  memory(): Uint8Array {
    if (this.view.length === 0) this.view = new this.constructorOf(native.memory);
    return this.view;
  }
}

const storages = new Map<string, Storage>();

/**
 * Returns the Storage for a class name, such as "Float32Array". Classes are identified by name,
 * because an array from another frame has that frame's constructor, and would fail instanceof.
 */
export function storageNamed(name: string): Storage {
  let storage = storages.get(name);
  if (storage === undefined) storages.set(name, (storage = new Storage(name)));
  return storage;
}

/** STORAGES[i] is the class of typed array that holds elements of the type DTYPES[i]. */
export const STORAGES = native.DESCRIPTION.types.map(({ width, typeClass }) =>
  storageNamed(ARRAYS[typeClass][Math.log2(width)].name),
);
