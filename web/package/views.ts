// Checks a tensor argument, and writes it into a Request, which carries a call's arguments to the
// WebAssembly module. Every form of tensor but a DeviceArray, whether a typed array, {data, shape},
// a model's tensor, an ImageData or a canvas, is first turned into a View: a typed array with a
// shape.

import { checkChoice, checkInteger, checkList, refuse } from "./checks.js";
import { DTYPES, STORAGES, storageNamed } from "./dtypes.js";
import type { DType, Storage, TypedArray } from "./dtypes.js";
import * as native from "./native.js";
import type { Request } from "./request.js";
import { DeviceArray, handleOf, product } from "./tensors.js";
import type { Canvas, ModelTensor, Pixels, View } from "./tensors.js";

/**
 * A View that records which property names the caller used for the shape and the type, so that an
 * error message can say "x.dims" to a caller who wrote `dims`.
 */
interface NamedView extends View {
  shapeKey: ".shape" | ".dims";
  dtypeKey: ".dtype" | ".type";
}

declare const OffscreenCanvas: new (width: number, height: number) => HTMLCanvasElement;

/**
 * Returns a canvas's RGBA pixels. They are read by drawing the canvas onto a new one, because the
 * given canvas may have a WebGL context, and then cannot give the 2D context that reading needs.
 */
function pixelsOf(canvas: Canvas): Uint8ClampedArray {
  const { width, height } = canvas;
  if (width * height === 0) return new Uint8ClampedArray();
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  if (context === null) throw new RangeError(`a canvas of ${width} x ${height} cannot be read`);
  context.drawImage(canvas as HTMLCanvasElement, 0, 0);
  return context.getImageData(0, 0, width, height).data;
}

function plainView(data: TypedArray, shape: readonly number[]): NamedView {
  return { data, shape, dtype: undefined, strides: undefined, offset: undefined, shapeKey: ".shape", dtypeKey: ".dtype" };
}

function viewOf(name: string, x: unknown): NamedView {
  if (ArrayBuffer.isView(x)) {
    if (x instanceof DataView) throw new TypeError(`${name} is a DataView, but must be a typed array`);
    return plainView(x as TypedArray, [(x as TypedArray).length]);
  }
  const given = Object(x) as Partial<View> & Partial<Omit<ModelTensor, "data"> & Omit<Pixels, "data"> & Canvas>;
  const { data, shape } = given;
  const lengths = shape ?? given.dims;
  if (ArrayBuffer.isView(data) && !(data instanceof DataView)) {
    if (lengths !== undefined) {
      const { dtype, strides, offset } = given;
      // The npm package ndarray calls its strides `stride`. Ignoring that property would read such
      // a view as if it were in C order, and give wrong results without an error.
      if (shape !== undefined && strides === undefined && "stride" in given) {
        throw new TypeError(`${name} has stride, but must have strides`);
      }
      return {
        data,
        shape: lengths,
        dtype: dtype ?? (given.type as DType | undefined),
        strides,
        offset,
        shapeKey: shape === undefined ? ".dims" : ".shape",
        dtypeKey: dtype === undefined ? ".type" : ".dtype",
      };
    }
    if ("width" in given) return plainView(data, [given.height, given.width, 4] as number[]);
  }
  if ("getContext" in given) return plainView(pixelsOf(given as Canvas), [given.height, given.width, 4] as number[]);
  if (lengths !== undefined) throw new TypeError(`${name}.data must be a typed array, such as a Float32Array`);
  throw new TypeError(`${name} must be a typed array, {data, shape}, {data, dims, type}, ImageData or a canvas`);
}

/**
 * Returns the index in DTYPES of the view's element type. Throws if the type that the caller named
 * cannot be stored in the class of typed array that was given.
 */
function dtypeOf(name: string, { dtype, dtypeKey }: NamedView, storage: Storage): number {
  if (storage.dtype < 0) throw new TypeError(`${name}.data is ${storage.name}, which argpeak cannot read`);
  if (dtype === undefined || dtype === DTYPES[storage.dtype]) return storage.dtype;
  const place = checkChoice(name + dtypeKey, dtype, DTYPES);
  if (STORAGES[place] !== storage) {
    throw new TypeError(`${name}${dtypeKey} is ${dtype}, so ${name}.data must be ${STORAGES[place].name}, not ${storage.name}`);
  }
  return place;
}

/**
 * Whether the buffer has been detached, by a transfer or by the growth of WebAssembly memory. Node
 * 18 and 20 lack ArrayBuffer's `detached` property, so this tests whether slice() throws.
 */
function isDetached(buffer: ArrayBufferLike): boolean {
  try {
    buffer.slice(0);
    return false;
  } catch {
    return true;
  }
}

/**
 * Returns the range of indices in `view.data` that the view covers, given the index `first` of the
 * element whose coordinates are all 0. Throws if the range does not lie within the array.
 */
function reachOf(name: string, view: NamedView, first: number): { begin: number; end: number } {
  const { data, shape, strides } = view;
  const { length } = data;
  if (length === 0 && data.buffer.byteLength === 0 && isDetached(data.buffer)) {
    throw new RangeError(`${name}.data has lost its memory. If it is from allocate(), take .data anew after each call`);
  }
  const size = product(checkList(name, shape, view.shapeKey));
  if (strides === undefined) {
    const end = first + size;
    // Without an offset, `data` must have exactly as many elements as the shape. A longer array
    // more likely means that the shape is wrong than that the caller wants only its start.
    const fits = view.offset === undefined ? size === length : first >= 0 && end <= length;
    if (!fits) refuse(`${name}.data.length for ${view.shapeKey.slice(1)} [${shape}]`, length, `${end}`);
    return { begin: first, end: Math.max(first, end) };
  }
  if (checkList(name, strides, ".strides").length !== shape.length) refuse(`${name}.strides`, strides, "one for each axis");
  if (size <= 0) return { begin: first, end: first };
  let begin = first;
  let end = first + 1;
  for (let axis = 0; axis < shape.length; ++axis) {
    begin += Math.min(strides[axis] * (shape[axis] - 1), 0);
    end += Math.max(strides[axis] * (shape[axis] - 1), 0);
  }
  if (begin < 0 || end > length) {
    throw new RangeError(`${name} reaches elements ${begin} to ${end - 1}, but ${name}.data has ${length}`);
  }
  return { begin, end };
}

const NO_STRIDES: readonly number[] = [];

/**
 * Writes the tensor `x` into the request. If its data lies outside the module's memory, this also
 * schedules a copy. With `use` "mask", a Uint8Array is taken as bools, because JavaScript has no
 * typed array of bools.
 */
export function putTensor(request: Request, name: string, x: unknown, use: "input" | "mask" | "output"): void {
  if (x instanceof DeviceArray) {
    request.put(handleOf(x));
    return;
  }
  const view = viewOf(name, x);
  const { data, shape, strides, offset } = view;
  const storage = storageNamed(data[Symbol.toStringTag]);
  if (use === "mask" && storage.name === "Uint8Array" && (view.dtype ?? "uint8") === "uint8") view.dtype = "bool";
  const dtype = dtypeOf(name, view, storage);
  const first = offset === undefined ? 0 : checkInteger(`${name}.offset`, offset);
  const { begin, end } = reachOf(name, view, first);
  request.put(0);
  if (data.buffer === native.memory) {
    request.put(data.byteOffset + first * storage.width);
  } else {
    const isOutput = use === "output";
    if (isOutput && strides !== undefined) throw new RangeError(`${name} has strides, which only a tensor from allocate() may`);
    const addressPlace = request.put((first - begin) * storage.width);
    request.copies.push({ name, data, storage, begin, end, isOutput, addressPlace, address: 0 });
  }
  request.put(dtype);
  request.putList(shape);
  request.putList(strides ?? NO_STRIDES, storage.width);
}
