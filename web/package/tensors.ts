// Tensors on their way into and out of the module.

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
    return tensorsOf(run(native.Command.toDevice, this, {}, 1))[0];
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

function viewOf(x: HostInput): View {
  if (ArrayBuffer.isView(x)) return { data: x, shape: [x.length] };
  if (typeof x === "object" && x !== null) {
    if ("getContext" in x) return { data: pixelsOf(x), shape: [x.height, x.width, 4] };
    // Other packages' spelling, which would be read as C order.
    if ("stride" in x && !("strides" in x)) throw new TypeError("x has stride, but must have strides");
    if (ArrayBuffer.isView(x.data) && "shape" in x) return x;
    if (ArrayBuffer.isView(x.data) && "width" in x) return { data: x.data, shape: [x.height, x.width, 4] };
  }
  throw new TypeError("x must be a typed array, {data: a typed array, shape}, ImageData or a canvas");
}

function dtypeOf({ data, dtype }: View): number {
  // By name, so that an array from another frame or worker is known too.
  const kind = data[Symbol.toStringTag];
  const own = kind.replace(/Big|Clamped|Array/g, "").toLowerCase() as DType;
  if (!DTYPES.includes(own)) throw new TypeError(`x.data is ${kind}, which argpeak cannot read`);
  const place = choice("x.dtype", dtype ?? own, DTYPES);
  if (dtype !== undefined && dtype !== own && STORAGE[place].name !== kind) {
    throw new TypeError(`x.dtype is ${dtype}, so x.data must be ${STORAGE[place].name}, not ${kind}`);
  }
  return place;
}

/** Adds the shape and strides, and returns the range of the data that they reach. */
function describeLayout(view: View, request: native.Request): [number, number] {
  const { data, shape, strides, offset = 0 } = view;
  request.shape = list("x.shape", shape);
  const size = shape.reduce((a, b) => a * b, 1);
  let lowest = integer("x.offset", offset);
  let highest = lowest;
  if (strides === undefined) {
    // Without an offset, spare elements more likely mean a wrong shape than a slice.
    const fits = view.offset === undefined ? size === data.length : offset + size <= data.length;
    if (offset < 0 || !fits) refuse(`x.data.length for shape [${shape}]`, data.length, `${offset + size}`);
    return [offset, offset + size];
  }
  if (list("x.strides", strides)[0] !== shape.length) {
    refuse("x.strides", strides, "one for each axis");
  }
  strides.forEach((stride, axis) => {
    lowest += Math.min(stride * (shape[axis] - 1), 0);
    highest += Math.max(stride * (shape[axis] - 1), 0);
  });
  if (size !== 0 && (lowest < 0 || highest >= data.length)) {
    throw new RangeError(`x reaches elements ${lowest} to ${highest}, but x.data has ${data.length}`);
  }
  request.strides = [strides.length, ...strides.map((step) => step * data.BYTES_PER_ELEMENT)];
  return size === 0 ? [offset, offset] : [lowest, highest + 1];
}

/** Performs a command whose first argument is x. */
export function run(
  command: native.Command,
  x: Input,
  request: native.Request,
  results: number,
): native.Owned[] {
  if (x instanceof DeviceArray) {
    const handle = handles.get(x);
    if (handle === undefined) throw new RangeError("the DeviceArray has been disposed of");
    request.handle = [handle];
    return native.perform(command, request, results);
  }
  const view = viewOf(x);
  request.dtype = [dtypeOf(view)];
  const { data, offset = 0 } = view;
  const [begin, end] = describeLayout(view, request);
  return native.withCopy(end - begin === data.length ? data : data.subarray(begin, end), (address) => {
    request.address = [address + (offset - begin) * data.BYTES_PER_ELEMENT];
    return native.perform(command, request, results);
  });
}

/** Moves results on the host into JavaScript's own memory. */
export function tensorsOf(results: readonly native.Owned[]): Tensor[] {
  try {
    return results.map(({ address, dtype, shape }) => {
      const storage = STORAGE[dtype];
      const bytes = shape.reduce((a, b) => a * b, storage.BYTES_PER_ELEMENT);
      return { data: new storage(native.copyOut(address, bytes)), shape, dtype: DTYPES[dtype] };
    });
  } finally {
    for (const { handle } of results) native.release(handle);
  }
}
