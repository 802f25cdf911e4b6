// argpeak: the largest and smallest elements of a tensor, and where they are.

import * as native from "./native.js";
import * as spell from "./spelling.js";
import { DeviceArray, DTYPES, run, tensorsOf } from "./tensors.js";
import type { DType, Input, Tensor } from "./tensors.js";

export { DeviceError } from "./native.js";
export { DeviceArray } from "./tensors.js";
export type { DType, Input, Tensor, TypedArray, View } from "./tensors.js";

export interface Rules {
  /** "propagate": a NaN beats every number. "omit": NaNs do not compete. */
  nan?: "propagate" | "omit";
  ties?: "first" | "last";
  /** By default "int64", which is a BigInt64Array. */
  indexDtype?: DType;
  /** "gl" sends a host input to WebGL2 and brings the results back. By default, where x is. */
  device?: string;
}

export interface ReduceOptions extends Rules {
  /** By default all. An index counts in C order over these axes. */
  axis?: number | readonly number[] | null;
  keepdims?: boolean;
}

export interface PoolOptions extends Rules {
  kernel: number | readonly number[];
  /** By default the kernel. */
  stride?: number | readonly number[];
  padding?: number | readonly (number | readonly number[])[] | "valid" | "same" | "same_lower";
  dilation?: number | readonly number[];
  ceilMode?: boolean;
  /** Pictures are "channels_last". */
  layout?: "channels_first" | "channels_last";
  index?: "plane" | "sample" | "tensor" | "window";
}

export type Result<X> = X extends DeviceArray ? DeviceArray : Tensor;
export type ValuesAndIndices<X> = { values: Result<X>; indices: Result<X> };
export type MinMax<X> = { min: Result<X>; max: Result<X> };

export interface Reduction {
  <X extends Input>(x: X, options: ReduceOptions & { returnIndices: true }): ValuesAndIndices<X>;
  <X extends Input>(x: X, options?: ReduceOptions & { returnIndices?: false }): Result<X>;
  <X extends Input>(x: X, options: ReduceOptions & WithIndices): Result<X> | ValuesAndIndices<X>;
}

export interface Pooling {
  <X extends Input>(x: X, options: PoolOptions & { returnIndices: true }): ValuesAndIndices<X>;
  <X extends Input>(x: X, options: PoolOptions & { returnIndices?: false }): Result<X>;
  <X extends Input>(x: X, options: PoolOptions & WithIndices): Result<X> | ValuesAndIndices<X>;
}

export type ArgReduction = <X extends Input>(x: X, options?: ReduceOptions) => Result<X>;
export type RangeReduction = <X extends Input>(x: X, options?: ReduceOptions) => MinMax<X>;

// As in the library's core.
const enum Order {
  max,
  min,
  absmax,
  absmin,
}
const enum Returns {
  values,
  indices,
  valuesAndIndices,
  bothValues,
  bothIndices,
}

type WithIndices = { returnIndices?: boolean };
const PAIR = ["values", "indices"];
const RULES = {
  nan: spell.oneOf("propagate", "omit"),
  ties: spell.oneOf("first", "last"),
  indexDtype: spell.oneOf(...DTYPES),
  device: spell.device,
};
const REDUCE = { axis: spell.orNull(spell.axes), keepdims: spell.flag, ...RULES };
const POOL = {
  kernel: spell.perAxis,
  stride: spell.orNull(spell.perAxis),
  padding: spell.orNull(spell.padding),
  dilation: spell.orNull(spell.perAxis),
  ceilMode: spell.flag,
  layout: spell.orNull(spell.oneOf("channels_first", "channels_last")),
  index: spell.orNull(spell.oneOf("plane", "sample", "tensor", "window")),
  returnIndices: spell.flag,
  ...RULES,
};

/** One result, or with `names` an object of two. */
function call(command: native.Command, x: Input, request: native.Request, names?: string[]): unknown {
  const owned = run(command, x, request, names?.length ?? 1);
  const results = x instanceof DeviceArray ? owned.map((one) => new DeviceArray(one)) : tensorsOf(owned);
  return names === undefined ? results[0] : { [names[0]]: results[0], [names[1]]: results[1] };
}

function reduction<Signature>(order: Order, plain: Returns): Signature {
  const spellings = plain === Returns.values ? { ...REDUCE, returnIndices: spell.flag } : REDUCE;
  return ((x: Input, options: ReduceOptions & WithIndices = {}): unknown => {
    const request = spell.request(options, spellings);
    request.order = [order];
    request.returns = [options.returnIndices ? Returns.valuesAndIndices : plain];
    const names = plain >= Returns.bothValues ? ["min", "max"] : options.returnIndices ? PAIR : undefined;
    return call(native.Command.reduce, x, request, names);
  }) as Signature;
}

function pooling(order: Order): Pooling {
  return ((x: Input, options: PoolOptions & WithIndices): unknown => {
    const request = spell.request(options, POOL);
    request.order = [order];
    return call(native.Command.pool, x, request, options.returnIndices ? PAIR : undefined);
  }) as Pooling;
}

/** The largest element. */
export const max: Reduction = reduction(Order.max, Returns.values);
/** The smallest element. */
export const min: Reduction = reduction(Order.min, Returns.values);
/** The largest magnitude. A signed integer's has the unsigned type of the same width. */
export const absmax: Reduction = reduction(Order.absmax, Returns.values);
/** The smallest magnitude. */
export const absmin: Reduction = reduction(Order.absmin, Returns.values);
/** The index of the largest element. */
export const argmax: ArgReduction = reduction(Order.max, Returns.indices);
/** The index of the smallest element. */
export const argmin: ArgReduction = reduction(Order.min, Returns.indices);
/** The index of the largest magnitude. */
export const argabsmax: ArgReduction = reduction(Order.absmax, Returns.indices);
/** The index of the smallest magnitude. */
export const argabsmin: ArgReduction = reduction(Order.absmin, Returns.indices);
/** The smallest and the largest element, from one pass. */
export const minmax: RangeReduction = reduction(Order.min, Returns.bothValues);
/** Their indices. */
export const argminmax: RangeReduction = reduction(Order.min, Returns.bothIndices);
/** The largest element of each window. */
export const maxPool: Pooling = pooling(Order.max);
/** The smallest element of each window. */
export const minPool: Pooling = pooling(Order.min);

/** Those that are usable: "cpu", and "gl:0" if there is WebGL2. */
export function devices(): string[] {
  native.perform(native.Command.devices);
  return native.text().split(" ");
}

/** The device's own name for itself. Throws a DeviceError that says why if it is not usable. */
export function describeDevice(device: string): string {
  native.perform(native.Command.describe, { device: spell.device("device", device) });
  return native.text();
}

/** A copy of x that stays on the device. */
export function toDevice(x: Input, device: string): DeviceArray {
  return new DeviceArray(run(native.Command.toDevice, x, { device: spell.device("device", device) }, 1)[0]);
}
