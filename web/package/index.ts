// argpeak: the largest and smallest elements of a tensor, and where they are.

import { operation } from "./call.js";
import * as native from "./native.js";
import type * as typed from "./options.js";
import type { DeviceArray, Input } from "./tensors.js";

export type { DType, TypedArray } from "./dtypes.js";
export { DeviceError } from "./native.js";
export * from "./options.js";
export { allocate, DeviceArray } from "./tensors.js";
export type { Input, ModelTensor, ModuleTensor, Tensor, View } from "./tensors.js";

const VALUES_AND_INDICES = { pair: ["values", "indices"] };
const INDICES_IF_ASKED = { ...VALUES_AND_INDICES, pairOption: "returnIndices" };
const MIN_AND_MAX = { pair: ["min", "max"] };
const LIKELIEST = { pair: ["probabilities", "indices"] };
const PEAKS = { pair: ["values", "coordinates"] };

/** The largest element. */
export const max: typed.Reduction = operation("max", INDICES_IF_ASKED);
/** The smallest element. */
export const min: typed.Reduction = operation("min", INDICES_IF_ASKED);
/** The largest magnitude. A signed integer's has the unsigned type of the same width. */
export const absmax: typed.Reduction = operation("absmax", INDICES_IF_ASKED);
/** The smallest magnitude. */
export const absmin: typed.Reduction = operation("absmin", INDICES_IF_ASKED);
/** The index of the largest element. */
export const argmax: typed.ArgReduction = operation("argmax");
/** The index of the smallest element. */
export const argmin: typed.ArgReduction = operation("argmin");
/** The index of the largest magnitude. */
export const argabsmax: typed.ArgReduction = operation("argabsmax");
/** The index of the smallest magnitude. */
export const argabsmin: typed.ArgReduction = operation("argabsmin");
/** The smallest and the largest element, from one pass. */
export const minmax: typed.RangeReduction = operation("minmax", MIN_AND_MAX);
/** The indices of the smallest and the largest element, from one pass. */
export const argminmax: typed.RangeReduction = operation("argminmax", MIN_AND_MAX);
/** The largest element of each window. */
export const maxPool: typed.Pooling = operation("maxPool", INDICES_IF_ASKED);
/** The smallest element of each window. */
export const minPool: typed.Pooling = operation("minPool", INDICES_IF_ASKED);
/** The largest element of each of `outputSize` windows that share out each axis. */
export const adaptiveMaxPool: typed.Pooling<typed.AdaptivePoolOptions> = operation("adaptiveMaxPool", INDICES_IF_ASKED);
/** Puts each pooled value where it came from, among zeros. */
export const maxUnpool: typed.Unpooling = operation("maxUnpool");
/** The k best along an axis, best first. */
export const topk: typed.TopK = operation("topk", VALUES_AND_INDICES);
/** The k-th best element, from 1 on. */
export const kth: typed.Kth = operation("kth", INDICES_IF_ASKED);
/** Bools of x's shape that are true at the k best elements. */
export const topkMask: typed.TopKMask = operation("topkMask");
/** The middle of the sorted elements. */
export const median: typed.Median = operation("median", INDICES_IF_ASKED);
/** The value that the share `q` of the elements lies below. */
export const quantile: typed.Quantile = operation("quantile", INDICES_IF_ASKED);
/** The winner along an axis, or the best k, with their softmax. */
export const mostLikely: typed.MostLikely = operation("mostLikely", LIKELIEST);
/** The logarithm of the softmax, at the given indices only. */
export const logProbabilities: typed.LogProbabilities = operation("logProbabilities", { pair: ["values", "ranks"], pairOption: "returnRanks" });
/** An index along an axis, drawn at random by the softmax of the logits. */
export const sample: typed.Sampling = operation("sample");
/** The best channel at each position of x once it is resized linearly. That tensor is never made. */
export const argmaxResized: typed.Resizing = operation("argmaxResized", { ...LIKELIEST, pairOption: "returnProbabilities" });
/** Bools that are true where x, once it is resized linearly, is above the threshold. */
export const thresholdResized: typed.Thresholding = operation("thresholdResized");
/** A detector's rule: the elements that win the window centred on them. See also localMaxima. */
export const findPeaks: typed.PeakSearch = operation("findPeaks", PEAKS);
/** The rule for signals and images: each summit or plateau once, at its centre. See also findPeaks. */
export const localMaxima: typed.LocalSearch = operation("localMaxima", PEAKS);
/** The mirror of localMaxima. */
export const localMinima: typed.LocalSearch = operation("localMinima", PEAKS);
/** A copy of x that stays on the device. */
export const toDevice: (x: Input, device: string) => DeviceArray = operation("toDevice", { keepsResults: true });

const listDevices = operation<() => void>("devices");
const nameDevice = operation<(device: string) => void>("describeDevice");

/** Those that are usable: "cpu", and "gl:0" if there is WebGL2. */
export function devices(): string[] {
  listDevices();
  return native.text().split(" ");
}

/** The device's own name for itself. Throws a DeviceError that says why if it is not usable. */
export function describeDevice(device: string): string {
  nameDevice(device);
  return native.text();
}
