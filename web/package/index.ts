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
const RULE_KEYS = ["nan", "ties", "indexDtype", "device"];
const WINDOW_KEYS = ["kernel", "stride", "padding", "dilation", "ceilMode", "layout", "index"];

function rules({ nan = "propagate", ties = "first", indexDtype, device }: Rules): number[] {
  return [
    spell.choice("nan", nan, ["propagate", "omit"]),
    spell.choice("ties", ties, ["first", "last"]),
    ...(indexDtype === undefined ? [0] : [1, spell.choice("indexDtype", indexDtype, DTYPES)]),
    ...spell.device(device),
  ];
}

/** One result, or with `names` an object of two. */
function call(command: native.Command, x: Input, numbers: number[], names?: string[]): unknown {
  const owned = run(command, x, numbers, names?.length ?? 1);
  const results = x instanceof DeviceArray ? owned.map((one) => new DeviceArray(one)) : tensorsOf(owned);
  return names === undefined ? results[0] : { [names[0]]: results[0], [names[1]]: results[1] };
}

function reduction<Signature>(order: Order, plain: Returns): Signature {
  const keys = ["axis", "keepdims", ...RULE_KEYS, ...(plain === Returns.values ? ["returnIndices"] : [])];
  return ((x: Input, options: ReduceOptions & WithIndices = {}): unknown => {
    spell.checkKeys(options, keys);
    const { axis = null, keepdims, returnIndices } = options;
    const returns = spell.flag("returnIndices", returnIndices) ? Returns.valuesAndIndices : plain;
    const listed = axis === null || Array.isArray(axis) ? axis : [spell.integer("axis", axis)];
    const axes = axis === null ? [0] : [1, ...spell.list("axis", listed)];
    const numbers = [order, returns, ...axes, spell.flag("keepdims", keepdims), ...rules(options)];
    const names = returns >= Returns.bothValues ? ["min", "max"] : returnIndices ? PAIR : undefined;
    return call(native.Command.reduce, x, numbers, names);
  }) as Signature;
}

function pooling(order: Order): Pooling {
  const keys = [...WINDOW_KEYS, "returnIndices", ...RULE_KEYS];
  return ((x: Input, options: PoolOptions & WithIndices): unknown => {
    spell.checkKeys(options, keys);
    const numbers = [
      order,
      spell.flag("returnIndices", options.returnIndices),
      ...spell.perAxis("kernel", options.kernel),
      ...spell.perAxis("stride", options.stride ?? []),
      ...spell.padding(options.padding ?? 0),
      ...spell.perAxis("dilation", options.dilation ?? 1),
      spell.flag("ceilMode", options.ceilMode),
      spell.choice("layout", options.layout ?? "channels_first", ["channels_first", "channels_last"]),
      spell.choice("index", options.index ?? "plane", ["plane", "sample", "tensor", "window"]),
      ...rules(options),
    ];
    return call(native.Command.pool, x, numbers, options.returnIndices ? PAIR : undefined);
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
  native.perform(native.Command.devices, []);
  return native.text().split(" ");
}

/** The device's own name for itself. Throws a DeviceError that says why if it is not usable. */
export function describeDevice(device: string): string {
  native.perform(native.Command.describe, spell.device(device));
  return native.text();
}

/** A copy of x that stays on the device. */
export function toDevice(x: Input, device: string): DeviceArray {
  return new DeviceArray(run(native.Command.toDevice, x, spell.device(device), 1)[0]);
}
