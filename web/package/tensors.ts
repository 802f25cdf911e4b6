// The kinds of tensor, and how each is described to the module.

import * as native from "./native.js";
import { BACKENDS, choice, integer, list, refuse } from "./spelling.js";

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

native.perform(native.Command.types);
const TYPES = native.text().split(" ").map((type) => type.split(","));
export const DTYPES = TYPES.map(([name]) => name as DType);
const STORAGE = TYPES.map(([, width, typeClass]) => ARRAYS[+typeClass][Math.log2(+width)]);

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
export type HostInput = View | TypedArray | Pixels | Canvas;
export type Input = HostInput | DeviceArray;

const unreachable = new FinalizationRegistry(native.release);
const handles = new WeakMap<DeviceArray, number>();

/** An array that stays on a device. Calls on one return more of them. */
export class DeviceArray {
  readonly shape: readonly number[];
  readonly dtype: DType;
  readonly device: string;

  /** Use toDevice(). */
  constructor(owned: native.Owned) {
    this.shape = owned.shape;
    this.dtype = DTYPES[owned.dtype];
    this.device = owned.backend === 0 ? "cpu" : `${BACKENDS[owned.backend]}:0`;
    handles.set(this, owned.handle);
    unreachable.register(this, owned.handle, this);
  }

  toHost(): Tensor {
    return tensorsOf(native.perform(native.Command.toDevice, { x: [handleOf(this)] }, 1))[0];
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
  const storage = STORAGE[choice("dtype", dtype, DTYPES)];
  const lengths = list("shape", shape).slice(1);
  if (lengths.some((length) => length < 0)) refuse("shape", shape, "lengths of 0 or more");
  const size = product(lengths);
  const bytes = size * storage.BYTES_PER_ELEMENT;
  const address = native.malloc(bytes);
  native.memory().fill(0, address, address + bytes);
  let data: TypedArray | undefined = new storage(native.memory().buffer, address, size);
  return {
    shape: lengths,
    dtype,
    get data(): ArrayOf<D> {
      if (data === undefined) throw new RangeError("the tensor has been disposed of");
      if (data.length === 0) data = new storage(native.memory().buffer, address, size);
      return data as ArrayOf<D>;
    },
    dispose(): void {
      if (data !== undefined) native.free(address);
      data = undefined;
    },
  };
}

function product(lengths: readonly number[]): number {
  return lengths.reduce((a, b) => a * b, 1);
}

declare const OffscreenCanvas: new (width: number, height: number) => HTMLCanvasElement;

/** Through a canvas of its own, because the given one may have another kind of context. */
function pixelsOf(canvas: Canvas): Uint8ClampedArray {
  const { width, height } = canvas;
  if (width * height === 0) return new Uint8ClampedArray();
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (context === null) throw new RangeError(`a canvas of ${width} x ${height} cannot be read`);
  context.drawImage(canvas as HTMLCanvasElement, 0, 0);
  return context.getImageData(0, 0, width, height).data;
}

export function viewOf(name: string, x: HostInput): View {
  if (ArrayBuffer.isView(x)) return { data: x, shape: [x.length] };
  if (typeof x === "object" && x !== null) {
    if ("getContext" in x) return { data: pixelsOf(x), shape: [x.height, x.width, 4] };
    // Other packages' spelling, which would be read as C order.
    if ("stride" in x && !("strides" in x)) throw new TypeError(`${name} has stride, but must have strides`);
    if (ArrayBuffer.isView(x.data) && "shape" in x) return x;
    if (ArrayBuffer.isView(x.data) && "width" in x) return { data: x.data, shape: [x.height, x.width, 4] };
  }
  throw new TypeError(`${name} must be a typed array, {data: a typed array, shape}, ImageData or a canvas`);
}

// By name, so that an array from another frame or worker is known too.
const OWN_DTYPES = new Map<string, DType>();

function dtypeOf(name: string, data: TypedArray, dtype?: DType): number {
  const kind = data[Symbol.toStringTag];
  if (!OWN_DTYPES.has(kind)) OWN_DTYPES.set(kind, kind.replace(/Big|Clamped|Array/g, "").toLowerCase() as DType);
  const own = OWN_DTYPES.get(kind) as DType;
  if (!DTYPES.includes(own)) throw new TypeError(`${name}.data is ${kind}, which argpeak cannot read`);
  const place = choice(`${name}.dtype`, dtype ?? own, DTYPES);
  if (dtype !== undefined && dtype !== own && STORAGE[place].name !== kind) {
    throw new TypeError(`${name}.dtype is ${dtype}, so ${name}.data must be ${STORAGE[place].name}, not ${kind}`);
  }
  return place;
}

/** Node 18 and 20 lack `detached`. */
function isDetached(buffer: ArrayBufferLike): boolean {
  try {
    buffer.slice(0);
    return false;
  } catch {
    return true;
  }
}

/** The bytes that a view reaches. */
export interface Reach {
  buffer: ArrayBufferLike;
  begin: number;
  end: number;
  /** 0 in place of a handle; the first element's offset in the buffer; the type, shape and strides. */
  field: number[];
}

export function reachOf(name: string, view: View): Reach {
  const { data, shape, strides, offset = 0 } = view;
  const { buffer, byteOffset, length, BYTES_PER_ELEMENT: width } = data;
  const dtype = dtypeOf(name, data, view.dtype);
  if (buffer.byteLength === 0 && isDetached(buffer)) {
    throw new RangeError(`${name}.data has lost its memory. If it is from allocate(), take .data anew after each call`);
  }
  const field = [0, byteOffset + integer(`${name}.offset`, offset) * width, dtype, ...list(`${name}.shape`, shape)];
  const size = product(shape);
  let begin = offset;
  let end = offset + size;
  if (strides === undefined) {
    // Without an offset, spare elements more likely mean a wrong shape than a slice.
    const fits = view.offset === undefined ? size === length : end <= length;
    if (offset < 0 || !fits) refuse(`${name}.data.length for shape [${shape}]`, length, `${end}`);
    field.push(0);
  } else {
    if (list(`${name}.strides`, strides)[0] !== shape.length) refuse(`${name}.strides`, strides, "one for each axis");
    end = offset + Math.min(size, 1);
    for (let axis = 0; size !== 0 && axis < shape.length; ++axis) {
      begin += Math.min(strides[axis] * (shape[axis] - 1), 0);
      end += Math.max(strides[axis] * (shape[axis] - 1), 0);
    }
    if (size !== 0 && (begin < 0 || end > length)) {
      throw new RangeError(`${name} reaches elements ${begin} to ${end - 1}, but ${name}.data has ${length}`);
    }
    field.push(strides.length, ...strides.map((step) => step * width));
  }
  return { buffer, begin: byteOffset + begin * width, end: byteOffset + Math.max(begin, end) * width, field };
}

/** Moves results on the host into JavaScript's own memory. */
export function tensorsOf(results: readonly native.Owned[]): Tensor[] {
  try {
    return results.map(({ address, dtype, shape }) => {
      const storage = STORAGE[dtype];
      const { buffer } = native.memory().slice(address, address + product(shape) * storage.BYTES_PER_ELEMENT);
      return { data: new storage(buffer), shape, dtype: DTYPES[dtype] };
    });
  } finally {
    for (const { handle } of results) native.release(handle);
  }
}
