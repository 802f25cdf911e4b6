// Tensors on their way into and out of the module.

import * as native from "./native.js";
import { BACKENDS, choice, device, integer, list, refuse } from "./spelling.js";

// In the order of the library's DType.
const STORAGE = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

export type DType = keyof typeof STORAGE;
export type TypedArray = InstanceType<typeof STORAGE[DType]> | Uint8ClampedArray;
export const DTYPES = Object.keys(STORAGE) as DType[];

/** A result on the host, in C order. The 16-bit floats are their bits, in a Uint16Array. */
export interface Tensor {
  data: TypedArray;
  shape: number[];
  dtype: DType;
}

export interface View {
  data: TypedArray;
  shape: readonly number[];
  /** Needed only for bool and the 16-bit floats. */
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
    return tensorsOf(run(native.Command.toDevice, this, device("cpu"), 1))[0];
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
  if (dtype !== undefined && dtype !== own && STORAGE[dtype].name !== kind) {
    throw new TypeError(`x.dtype is ${dtype}, so x.data must be ${STORAGE[dtype].name}, not ${kind}`);
  }
  return place;
}

/** The byte offset, then the shape and the strides. The module cannot see where the data ends. */
function layoutOf({ data, shape, strides, offset = 0 }: View): [number, number[]] {
  const width = data.BYTES_PER_ELEMENT;
  const lengths = list("x.shape", shape);
  const size = shape.reduce((a, b) => a * b, 1);
  let lowest = integer("x.offset", offset);
  let highest = lowest;
  if (strides === undefined) {
    if (offset < 0 || (offset === 0 ? size !== data.length : offset + size > data.length)) {
      refuse(`x.data.length for shape [${shape}]`, data.length, `${offset + size}`);
    }
    return [offset * width, [...lengths, 0]];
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
  return [offset * width, [...lengths, strides.length, ...strides.map((step) => step * width)]];
}

/** Performs a command whose first argument is x. */
export function run(
  command: native.Command,
  x: Input,
  rest: readonly number[],
  results: number,
): native.Owned[] {
  if (x instanceof DeviceArray) {
    const handle = handles.get(x);
    if (handle === undefined) throw new RangeError("the DeviceArray has been disposed of");
    return native.perform(command, [1, handle, ...rest], results);
  }
  const view = viewOf(x);
  const dtype = dtypeOf(view);
  const [offset, layout] = layoutOf(view);
  return native.withCopy(view.data, (address) =>
    native.perform(command, [0, address + offset, dtype, ...layout, ...rest], results),
  );
}

/** Moves results on the host into JavaScript's own memory. */
export function tensorsOf(results: readonly native.Owned[]): Tensor[] {
  try {
    return results.map(({ address, dtype, shape }) => {
      const storage = STORAGE[DTYPES[dtype]];
      const bytes = shape.reduce((a, b) => a * b, storage.BYTES_PER_ELEMENT);
      return { data: new storage(native.copyOut(address, bytes)), shape, dtype: DTYPES[dtype] };
    });
  } finally {
    for (const { handle } of results) native.release(handle);
  }
}
