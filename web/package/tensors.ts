// The kinds of tensor that the package takes and returns. A tensor on the host is a typed array
// that JavaScript can read. "The module" is the WebAssembly module, which has its own memory. A
// handle is the number by which the module knows a tensor that it keeps for JavaScript.

import { checkChoice, checkList, refuse } from "./checks.js";
import { DTYPES, STORAGES } from "./dtypes.js";
import type { DType, TypedArray } from "./dtypes.js";
import * as native from "./native.js";
import { Request } from "./request.js";

/**
 * A result that JavaScript can read, with its elements in C (row-major) order. Floats of 8 or 16
 * bits are given as their raw bits, in a Uint8Array or a Uint16Array.
 */
export interface Tensor {
  data: TypedArray;
  shape: number[];
  dtype: DType;
}

export interface View {
  data: TypedArray;
  shape: readonly number[];
  /**
   * The element type. It follows from the class of `data` by default, so it is needed only for bool
   * and the 8- and 16-bit floats, which are stored in unsigned arrays.
   */
  dtype?: DType;
  /**
   * The step in `data` along each axis, in elements. By default the layout is C (row-major) order.
   */
  strides?: readonly number[];
  /** The index in `data` of the element whose coordinates are all 0. It is 0 by default. */
  offset?: number;
}

/** A tensor of ONNX Runtime or transformers.js. `type` says what the bits of `data` mean. */
export interface ModelTensor {
  readonly data: ArrayLike<unknown>;
  readonly dims: readonly number[];
  readonly type: string;
}

/**
 * The fields of an ImageData. They are declared here so that a project without TypeScript's DOM
 * types, such as one for Node, can use this package.
 */
export interface Pixels {
  data: Uint8ClampedArray;
  width: number;
  height: number;
}

/** An HTMLCanvasElement or an OffscreenCanvas. */
export interface Canvas {
  width: number;
  height: number;
  getContext(kind: "2d"): unknown;
}

/**
 * Any input that is not a DeviceArray. An ImageData or a canvas is read as a uint8 tensor of the
 * shape [height, width, 4], with the channels red, green, blue and alpha.
 */
export type HostInput = View | ModelTensor | TypedArray | Pixels | Canvas;
export type Input = HostInput | DeviceArray;

const TO_HOST = Object.keys(native.DESCRIPTION.operations).indexOf("toDevice");
const unreachable = new FinalizationRegistry(native.release);
const handles = new WeakMap<DeviceArray, number>();

/**
 * An array that stays on a device, such as WebGL2. An operation on a DeviceArray returns
 * DeviceArrays, so a chain of calls copies nothing back until toHost() is called.
 */
export class DeviceArray {
  readonly shape: readonly number[];
  readonly dtype: DType;
  readonly device: string;

  /** This constructor is for the package's own use. To make a DeviceArray, call toDevice(). */
  constructor(result: native.Result) {
    this.shape = result.shape;
    this.dtype = DTYPES[result.dtype];
    this.device = result.backend === 0 ? "cpu" : `${native.DESCRIPTION.backends[result.backend]}:0`;
    handles.set(this, result.handle);
    unreachable.register(this, result.handle, this);
  }

  toHost(): Tensor {
    const request = new Request();
    try {
      // Call the module's toDevice(x, device) with only the first of its two arguments. Without a
      // device, it copies the array to the host.
      request.open(2);
      request.begin(0);
      request.put(handleOf(this));
      return tensorsOf(request.perform(TO_HOST, false))[0];
    } finally {
      request.close();
    }
  }

  /** Frees the memory now, without waiting for the garbage collector. */
  dispose(): void {
    const handle = handles.get(this);
    if (handle === undefined) return;
    handles.delete(this);
    unreachable.unregister(this);
    native.release(handle);
  }
}

export function handleOf(array: DeviceArray): number {
  const handle = handles.get(array);
  if (handle === undefined) throw new RangeError("the DeviceArray has been disposed of");
  return handle;
}

interface Arrays {
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  float32: Float32Array;
  float64: Float64Array;
}
type ArrayOf<D extends DType> = D extends keyof Arrays ? Arrays[D] : D extends `${string}16` ? Uint16Array : Uint8Array;

/** A tensor in the module's own memory, which calls read and write with no copy. */
export interface ModuleTensor<D extends DType = DType> extends Tensor {
  /**
   * The elements. Any argpeak call may grow the module's memory, which leaves an array that was
   * read from this property earlier with the length 0. So read `data` again after each call.
   */
  readonly data: ArrayOf<D>;
  /**
   * Frees the tensor's memory. It is never freed automatically, because arrays that were read from
   * `data` may still be in use after this object has been garbage collected.
   */
  dispose(): void;
}

/**
 * Allocates a tensor of zeros in the module's memory. Fill it and pass it as an input, or pass it
 * as the option `out`. Either way the call needs no copy of it.
 */
export function allocate<D extends DType = "float32">(shape: readonly number[], dtype = "float32" as D): ModuleTensor<D> {
  const { constructorOf: storage, width } = STORAGES[checkChoice("dtype", dtype, DTYPES)];
  const lengths = [...checkList("shape", shape)];
  if (lengths.some((length) => length < 0)) refuse("shape", shape, "lengths of 0 or more");
  const size = product(lengths);
  const bytes = size * width;
  const address = native.malloc(bytes);
  new Uint8Array(native.memory, address, bytes).fill(0);
  let data: TypedArray | undefined = new storage(native.memory, address, size);
  return {
    shape: lengths,
    dtype,
    get data(): ArrayOf<D> {
      if (data === undefined) throw new RangeError("the tensor has been disposed of");
      if (data.length === 0) data = new storage(native.memory, address, size);
      return data as ArrayOf<D>;
    },
    dispose(): void {
      if (data !== undefined) native.free(address);
      data = undefined;
    },
  };
}

export function product(lengths: readonly number[]): number {
  return lengths.reduce((a, b) => a * b, 1);
}

function tensorOf({ address, dtype, shape }: native.Result): Tensor {
  const storage = STORAGES[dtype];
  const first = address / storage.width;
  return { data: storage.memory().slice(first, first + product(shape)), shape, dtype: DTYPES[dtype] };
}

/** Copies results from the module's memory into new typed arrays, and frees them in the module. */
export function tensorsOf(results: readonly native.Result[]): Tensor[] {
  try {
    return results.map(tensorOf);
  } finally {
    for (const { handle } of results) native.release(handle);
  }
}
