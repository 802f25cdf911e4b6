// The public functions of argpeak, which finds the largest and smallest elements of a tensor, and
// where they are. Each takes a tensor `x` and an object of options, which options.ts describes. A
// reduction, such as max, covers the whole tensor unless the option `axis` is given.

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
/**
 * The largest absolute value. For signed integers the result has the unsigned type of the same
 * width, because a value such as |-128| does not fit int8.
 */
export const absmax: typed.Reduction = operation("absmax", INDICES_IF_ASKED);
/** The smallest absolute value. */
export const absmin: typed.Reduction = operation("absmin", INDICES_IF_ASKED);
/** The index of the largest element. */
export const argmax: typed.ArgReduction = operation("argmax");
/** The index of the smallest element. */
export const argmin: typed.ArgReduction = operation("argmin");
/** The index of the element with the largest absolute value. */
export const argabsmax: typed.ArgReduction = operation("argabsmax");
/** The index of the element with the smallest absolute value. */
export const argabsmin: typed.ArgReduction = operation("argabsmin");
/** The smallest and the largest element, as {min, max}, found in one pass over x. */
export const minmax: typed.RangeReduction = operation("minmax", MIN_AND_MAX);
/** The indices of the smallest and the largest element, as {min, max}, found in one pass over x. */
export const argminmax: typed.RangeReduction = operation("argminmax", MIN_AND_MAX);
/**
 * Max pooling: slides a window of the size `kernel` over x, and gives its largest element at each
 * position.
 */
export const maxPool: typed.Pooling = operation("maxPool", INDICES_IF_ASKED);
/** Like maxPool, but gives the smallest element of each window. */
export const minPool: typed.Pooling = operation("minPool", INDICES_IF_ASKED);
/**
 * Max pooling to a given size: each spatial axis is covered by `outputSize` windows of nearly equal
 * length, and each window gives its largest element.
 */
export const adaptiveMaxPool: typed.Pooling<typed.AdaptivePoolOptions> = operation("adaptiveMaxPool", INDICES_IF_ASKED);
/**
 * Takes maxPool's values and indices, and returns a tensor of the shape of maxPool's input. Each
 * value is at the position that its index names, and all other elements are 0.
 */
export const maxUnpool: typed.Unpooling = operation("maxUnpool");
/**
 * The k best elements along an axis and their indices, best first. Best means largest, unless the
 * option `order` says otherwise.
 */
export const topk: typed.TopK = operation("topk", VALUES_AND_INDICES);
/** The k-th best element, where k = 1 is the best: the largest, unless `order` says otherwise. */
export const kth: typed.Kth = operation("kth", INDICES_IF_ASKED);
/** Bools of x's shape that are true at the k best elements. */
export const topkMask: typed.TopKMask = operation("topkMask");
/** The median: the value that would be in the middle if the elements were sorted. */
export const median: typed.Median = operation("median", INDICES_IF_ASKED);
/** The value below which the fraction `q` of the elements lies. q = 0.5 gives the median. */
export const quantile: typed.Quantile = operation("quantile", INDICES_IF_ASKED);
/**
 * The index of the largest logit along an axis, or of the k largest, each with its probability
 * under a softmax over that whole axis.
 */
export const mostLikely: typed.MostLikely = operation("mostLikely", LIKELIEST);
/** The log-softmax of the logits along an axis, returned only for the elements at `indices`. */
export const logProbabilities: typed.LogProbabilities = operation("logProbabilities", { pair: ["values", "ranks"], pairOption: "returnRanks" });
/**
 * Draws a random index along an axis, with the probabilities that the softmax of the logits gives.
 */
export const sample: typed.Sampling = operation("sample");
/**
 * Resizes x by linear interpolation, and gives the index of the largest channel at each position,
 * as for a segmentation mask. The resized tensor is never stored.
 */
export const argmaxResized: typed.Resizing = operation("argmaxResized", { ...LIKELIEST, pairOption: "returnProbabilities" });
/**
 * Resizes x by linear interpolation, and gives bools that are true where it is above `threshold`.
 */
export const thresholdResized: typed.Thresholding = operation("thresholdResized");
/**
 * Finds peaks as an object detector does on a heat map: an element is a peak if it is the largest
 * in the window that is centred on it. localMaxima uses another definition.
 */
export const findPeaks: typed.PeakSearch = operation("findPeaks", PEAKS);
/**
 * Finds peaks as is usual for signals and images: a peak is an element, or a flat region of equal
 * elements, that is higher than all its neighbours. A flat region is reported once, at its centre.
 * findPeaks uses another definition.
 */
export const localMaxima: typed.LocalSearch = operation("localMaxima", PEAKS);
/**
 * Like localMaxima, but finds the elements or flat regions that are lower than their neighbours.
 */
export const localMinima: typed.LocalSearch = operation("localMinima", PEAKS);
/** Copies x to a device, such as "gl". Calls on the copy leave their results on that device too. */
export const toDevice: (x: Input, device: string) => DeviceArray = operation("toDevice", { keepsResults: true });

const listDevices = operation<() => void>("devices");
const nameDevice = operation<(device: string) => void>("describeDevice");

/** Returns the names of the usable devices: "cpu", and "gl:0" if there is WebGL2. */
export function devices(): string[] {
  listDevices();
  return native.text().split(" ");
}

/**
 * Returns a description of the device, such as the GPU's model. If the device is not usable, throws
 * a DeviceError that says why.
 */
export function describeDevice(device: string): string {
  nameDevice(device);
  return native.text();
}
