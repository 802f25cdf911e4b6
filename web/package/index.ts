// argpeak: the largest and smallest elements of a tensor, and where they are.

import { call } from "./call.js";
import type { Staged } from "./call.js";
import * as native from "./native.js";
import type * as typed from "./options.js";
import * as spell from "./spelling.js";
import { run } from "./staging.js";
import type { Operand } from "./staging.js";
import { DeviceArray, DTYPES } from "./tensors.js";
import type { Input } from "./tensors.js";

export { DeviceError } from "./native.js";
export * from "./options.js";
export { allocate, DeviceArray } from "./tensors.js";
export type { DType, Input, ModuleTensor, Tensor, TypedArray, View } from "./tensors.js";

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

type Options = Staged & { returnIndices?: boolean };
const PAIR = ["values", "indices"];
const LIKELIEST = ["probabilities", "indices"];
const PEAKS = ["values", "coordinates"];
const TIES = spell.oneOf("first", "last");
const LAYOUT = spell.orNull(spell.oneOf("channels_first", "channels_last"));
const INDEXING = { indexDtype: spell.oneOf(...DTYPES), device: spell.device };
const NAN = spell.oneOf("propagate", "omit");
const RULES = { nan: NAN, ties: TIES, ...INDEXING, out: spell.staged };
const REDUCE = {
  axis: spell.orNull(spell.axes),
  keepdims: spell.flag,
  where: spell.staged,
  over: spell.orNull(spell.over),
  ...RULES,
};
const COUNTING = { layout: LAYOUT, index: spell.orNull(spell.oneOf("plane", "sample", "tensor", "window")) };
const WINDOW = {
  kernel: spell.perAxis,
  stride: spell.orNull(spell.perAxis),
  padding: spell.orNull(spell.padding),
  dilation: spell.orNull(spell.perAxis),
  ceilMode: spell.flag,
  ...COUNTING,
};
const POOL = { ...WINDOW, returnIndices: spell.flag, ...RULES };
const ADAPTIVE = { outputSize: spell.perAxis, ...COUNTING, returnIndices: spell.flag, ...RULES };
const UNPOOL = { inputSize: spell.perAxis, ...WINDOW, device: spell.device, out: spell.staged };
const RANKING = { k: spell.whole, order: spell.oneOf("max", "min", "absmax", "absmin"), where: spell.staged };
const ONE_OR_ALL = { axis: spell.orNull(spell.axes) };
const TOP = { ...RANKING, axis: spell.whole, sorted: spell.flag, over: REDUCE.over, ...RULES };
const KTH = { ...RANKING, ...ONE_OR_ALL, keepdims: spell.flag, returnIndices: spell.flag, ...RULES };
const MASK = { ...RANKING, ...ONE_OR_ALL, over: REDUCE.over, nan: NAN, ties: TIES, device: spell.device, out: spell.staged };
const LOGITS = { axis: spell.whole, temperature: spell.real, where: spell.staged, ...INDEXING, out: spell.staged };
const LIKELY = { k: spell.orNull(spell.whole), log: spell.flag, ties: TIES, ...LOGITS };
const SAMPLE = {
  topK: spell.orNull(spell.whole),
  topP: spell.orNull(spell.real),
  minP: spell.orNull(spell.real),
  uniform: spell.staged,
  ...LOGITS,
};
const RESIZE = { size: spell.perAxis, layout: LAYOUT, alignCorners: spell.flag, returnProbabilities: spell.flag, ...RULES };
const SEARCH = { threshold: spell.orNull(spell.exact), k: spell.orNull(spell.whole), ...INDEXING };
const PEAK = { window: spell.perAxis, per: spell.oneOf("plane", "sample"), layout: LAYOUT, ties: TIES, ...SEARCH };
const LOCAL = {
  axis: spell.orNull(spell.axes),
  distance: spell.orNull(spell.real),
  prominence: spell.orNull(spell.real),
  border: spell.whole,
  ...SEARCH,
};

function input(tensor: Input, name = "x"): Operand[] {
  return [{ field: "x", name, tensor }];
}

function reduction<Signature>(order: Order, plain: Returns): Signature {
  const spellings = plain === Returns.values ? { ...REDUCE, returnIndices: spell.flag } : REDUCE;
  return ((x: Input, options: Options = {}): unknown => {
    const request = spell.request(options, spellings);
    request.order = [order];
    request.returns = [options.returnIndices ? Returns.valuesAndIndices : plain];
    const names = plain >= Returns.bothValues ? ["min", "max"] : options.returnIndices ? PAIR : undefined;
    return call(native.Command.reduce, input(x), request, options, names);
  }) as Signature;
}

function pooling<Signature>(order: Order, spellings: Record<string, spell.Spelling>, size: string): Signature {
  return ((x: Input, options: Options): unknown => {
    const request = spell.request(options, spellings, [size]);
    request.order = [order];
    return call(native.Command.pool, input(x), request, options, options.returnIndices ? PAIR : undefined);
  }) as Signature;
}

function localExtrema<X extends Input>(order: Order, x: X, options: typed.LocalOptions): typed.Peaks<X> {
  const request = { ...spell.request(options, LOCAL), order: [order] };
  return call(native.Command.localExtrema, input(x), request, {}, PEAKS) as typed.Peaks<X>;
}

/** The largest element. */
export const max: typed.Reduction = reduction(Order.max, Returns.values);
/** The smallest element. */
export const min: typed.Reduction = reduction(Order.min, Returns.values);
/** The largest magnitude. A signed integer's has the unsigned type of the same width. */
export const absmax: typed.Reduction = reduction(Order.absmax, Returns.values);
/** The smallest magnitude. */
export const absmin: typed.Reduction = reduction(Order.absmin, Returns.values);
/** The index of the largest element. */
export const argmax: typed.ArgReduction = reduction(Order.max, Returns.indices);
/** The index of the smallest element. */
export const argmin: typed.ArgReduction = reduction(Order.min, Returns.indices);
/** The index of the largest magnitude. */
export const argabsmax: typed.ArgReduction = reduction(Order.absmax, Returns.indices);
/** The index of the smallest magnitude. */
export const argabsmin: typed.ArgReduction = reduction(Order.absmin, Returns.indices);
/** The smallest and the largest element, from one pass. */
export const minmax: typed.RangeReduction = reduction(Order.min, Returns.bothValues);
/** Their indices. */
export const argminmax: typed.RangeReduction = reduction(Order.min, Returns.bothIndices);
/** The largest element of each window. */
export const maxPool: typed.Pooling = pooling(Order.max, POOL, "kernel");
/** The smallest element of each window. */
export const minPool: typed.Pooling = pooling(Order.min, POOL, "kernel");
/** The largest element of each of `outputSize` windows that share out each axis. */
export const adaptiveMaxPool: typed.Pooling<typed.AdaptivePoolOptions> = pooling(Order.max, ADAPTIVE, "outputSize");

/** Puts each pooled value where it came from, among zeros. */
export const maxUnpool = ((values: Input, indices: Input, options: Options): unknown => {
  const operands = [...input(values, "values"), { field: "indices", name: "indices", tensor: indices }];
  return call(native.Command.unpool, operands, spell.request(options, UNPOOL, ["inputSize", "kernel"]), options);
}) as typed.Unpooling;

/** The k best along an axis, best first. */
export const topk = ((x: Input, options: Options): unknown =>
  call(native.Command.topk, input(x), spell.request(options, TOP, ["k"]), options, PAIR)) as typed.TopK;

/** The k-th best element, from 1 on. */
export const kth = ((x: Input, options: Options): unknown => {
  const request = spell.request(options, KTH, ["k"]);
  return call(native.Command.kth, input(x), request, options, options.returnIndices ? PAIR : undefined);
}) as typed.Kth;

/** Bools of x's shape that are true at the k best elements. */
export const topkMask = ((x: Input, options: Options): unknown =>
  call(native.Command.topkMask, input(x), spell.request(options, MASK, ["k"]), options)) as typed.TopKMask;

/** The winner along an axis, or the best k, with their softmax. */
export const mostLikely = ((logits: Input, options: Options = {}): unknown => {
  const request = spell.request(options, LIKELY);
  return call(native.Command.mostLikely, input(logits, "logits"), request, options, LIKELIEST);
}) as typed.MostLikely;

/** An index along an axis, drawn at random by the softmax of the logits. */
export const sample = ((logits: Input, options: Options & typed.SampleOptions = {}): unknown => {
  const request = spell.request(options, SAMPLE);
  const operands = input(logits, "logits");
  const { uniform } = options;
  if (uniform != null) {
    const isPlain = typeof uniform === "number" || Array.isArray(uniform);
    const numbers = isPlain ? Float64Array.from([uniform].flat(), (u) => spell.real("uniform", u)[0]) : uniform;
    operands.push({ field: "uniform", name: "uniform", tensor: numbers as Input });
  }
  return call(native.Command.sample, operands, request, options);
}) as typed.Sampling;

/** The best channel at each position of x once it is resized linearly. That tensor is never made. */
export const argmaxResized = ((x: Input, options: Options & { returnProbabilities?: boolean }): unknown => {
  const request = spell.request(options, RESIZE, ["size"]);
  const names = options.returnProbabilities ? LIKELIEST : undefined;
  return call(native.Command.argmaxResized, input(x), request, options, names);
}) as typed.Resizing;

/** A detector's rule: the elements that win the window centred on them. See also localMaxima. */
export function findPeaks<X extends Input>(x: X, options: typed.PeakOptions): typed.Peaks<X> {
  const request = spell.request(options, PEAK, ["window"]);
  return call(native.Command.findPeaks, input(x), request, {}, PEAKS) as typed.Peaks<X>;
}

/** The rule for signals and images: each summit or plateau once, at its centre. See also findPeaks. */
export function localMaxima<X extends Input>(x: X, options: typed.LocalOptions = {}): typed.Peaks<X> {
  return localExtrema(Order.max, x, options);
}

/** The mirror of localMaxima. */
export function localMinima<X extends Input>(x: X, options: typed.LocalOptions = {}): typed.Peaks<X> {
  return localExtrema(Order.min, x, options);
}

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
  return new DeviceArray(run(native.Command.toDevice, input(x), { device: spell.device("device", device) }, 1)[0]);
}
