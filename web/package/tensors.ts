// The kinds of tensor that the package takes and gives.

import { checkChoice, checkList, refuse } from "./checks.js";
import { DTYPES, STORAGES } from "./dtypes.js";
import type { DType, TypedArray } from "./dtypes.js";
import * as native from "./native.js";
import { Request } from "./request.js";

/** A result on the host, in C order. The 8- and 16-bit floats are their bits, in an unsigned array. */
export interface Tensor {
  data: TypedArray;
  shape: number[];
  dtype: DType;
}

export interface View {
  data: TypedArray;
  shape: readonly number[];
  /** Needed only for bool and the 8- and 16-bit floats. */
  dtype?: DType;
  /** In elements. By default C order. */
  strides?: readonly number[];
  /** Of the element whose coordinates are all 0. */
  offset?: number;
}

/** A tensor of ONNX Runtime or transformers.js. `type` says what the bits of `data` mean. */
export interface ModelTensor {
  readonly data: ArrayLike<unknown>;
  readonly dims: readonly number[];
  readonly type: string;
}

/** ImageData, without the need for the DOM's types. */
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

/** Pictures are uint8, with shape [height, width, 4]. */
export type HostInput = View | ModelTensor | TypedArray | Pixels | Canvas;
export type Input = HostInput | DeviceArray;

const TO_HOST = Object.keys(native.DESCRIPTION.operations).indexOf("toDevice");
const unreachable = new FinalizationRegistry(native.release);
const handles = new WeakMap<DeviceArray, number>();

/** An array that stays on a device. Calls on one return more of them. */
export class DeviceArray {
  readonly shape: readonly number[];
  readonly dtype: DType;
  readonly device: string;

  /** Use toDevice(). */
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
      // This is toDevice(x, device) with the device left out, which means the host.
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
  /** Any call may move the memory, which empties this array. Take it anew after each. */
  readonly data: ArrayOf<D>;
  /** Frees the memory. The garbage collector does not, since arrays may still view it. */
  dispose(): void;
}

/** Zeros in the module's memory, to be filled or to serve as `out`. */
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

/** Moves results on the host into JavaScript's own memory. */
export function tensorsOf(results: readonly native.Result[]): Tensor[] {
  try {
    return results.map(tensorOf);
  } finally {
    for (const { handle } of results) native.release(handle);
  }
}
