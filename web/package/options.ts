// The TypeScript types of the options and results of the functions in index.ts. `x` is a function's
// input tensor. The host is the CPU, as opposed to a GPU. Elements compete when they are compared
// for the same result. docs/web.md describes each function.

import type { DType } from "./dtypes.js";
import type { DeviceArray, HostInput, Input, Tensor } from "./tensors.js";

type PerAxis = number | readonly number[];

interface Placement {
  /**
   * Where to compute. With "gl", an input on the host is uploaded to WebGL2, and the results are
   * downloaded again. By default the call runs on the device that holds x.
   */
  device?: string;
}

interface Indexing extends Placement {
  /**
   * The integer type of the returned indices. By default it is the type of the indices in `out`, if
   * that is given, and otherwise "int64", whose data is a BigInt64Array.
   */
  indexDtype?: DType;
}

export interface Rules extends Indexing {
  /** With "propagate", the default, a NaN beats every number. With "omit", NaNs are skipped. */
  nan?: "propagate" | "omit";
  ties?: "first" | "last";
}

interface Masking {
  /**
   * A mask that is broadcast to x's shape. Elements where it is 0 are skipped. A Uint8Array is
   * accepted as bools.
   */
  where?: Input | null;
}

/**
 * The option `over` divides the elements along one axis into sets, and gives a result for each set.
 * For example, {blocks: 4} gives a result for every 4 consecutive elements.
 */
export type Over =
  | { blocks: number }
  | { offsets: HostInput | readonly number[] }
  | { labels: HostInput | readonly number[]; count?: number | null }
  | { rolling: number; center?: boolean }
  | { running: true }
  | { starts: HostInput | readonly number[]; stops: HostInput | readonly number[] };

export interface ReduceOptions extends Rules, Masking {
  /**
   * The axes to reduce, by default all. With several axes, an index is a position in those axes
   * flattened in C (row-major) order.
   */
  axis?: PerAxis | null;
  keepdims?: boolean;
  over?: Over | null;
}

interface Layout {
  /**
   * Whether the channel axis comes before or after the spatial axes. Use "channels_last" for an
   * ImageData or a canvas, whose shape is [height, width, 4].
   */
  layout?: "channels_first" | "channels_last";
}

interface Window extends Layout {
  kernel: PerAxis;
  /** The step from one window to the next. By default it equals `kernel`. */
  stride?: PerAxis;
  padding?: number | readonly PerAxis[] | "valid" | "same" | "same_lower";
  dilation?: PerAxis;
  ceilMode?: boolean;
  index?: "plane" | "sample" | "tensor" | "window";
}

export interface PoolOptions extends Rules, Window {}

export interface AdaptivePoolOptions extends Rules, Layout {
  outputSize: PerAxis;
  index?: "plane" | "sample" | "tensor";
}

/**
 * The options of maxUnpool. The window's options must be those of the maxPool call that gave the
 * indices, and `inputSize` is the length of each spatial axis of that call's input.
 */
export interface UnpoolOptions extends Placement, Window {
  inputSize: PerAxis;
}

interface Ranking extends Rules, Masking {
  k: number;
  order?: "max" | "min" | "absmax" | "absmin";
}

type ApartSets = Exclude<Over, { rolling: number } | { running: true } | { starts: unknown }>;

export interface TopKOptions extends Ranking {
  /** The axis to work along, by default the last. */
  axis?: number;
  /**
   * By default the k results come best first. With false, they come in the order of their indices.
   */
  sorted?: boolean;
  /**
   * Finds the k best of each set separately. In the result, the axis is replaced by two axes: one
   * for the sets, and one of length k.
   */
  over?: ApartSets | null;
}

export interface KthOptions extends Ranking {
  /** The axis to work along. By default all the elements of x compete together. */
  axis?: number | null;
  keepdims?: boolean;
}

export interface TopKMaskOptions extends Omit<Ranking, "indexDtype"> {
  /** The axis to work along. By default all the elements of x compete together. */
  axis?: number | null;
  over?: ApartSets | null;
}

export interface MedianOptions extends Omit<ReduceOptions, "over"> {
  /**
   * What to give for a quantile that falls between two elements. "lower", "higher" and "nearest"
   * pick one of the two, so only they can return an index. "linear" and "midpoint" interpolate.
   */
  method?: "linear" | "lower" | "higher" | "nearest" | "midpoint";
  over?: ApartSets | null;
}

export interface QuantileOptions extends MedianOptions {
  /**
   * The quantile, from 0 to 1. With an array, the result gets a first axis with an entry for each.
   */
  q: number | ArrayLike<number>;
}

/** One number for every row of logits, or an array with a number for each row. */
type Setting = number | readonly number[] | HostInput;

interface Softmax extends Indexing, Masking {
  /** The axis to work along, by default the last. */
  axis?: number;
  /**
   * The logits are divided by the temperature before the softmax. At 0, only the largest logits
   * have any probability.
   */
  temperature?: Setting;
}

export interface LikelyOptions extends Softmax {
  /** Asks for the k likeliest entries rather than one. The result then has an axis of length k. */
  k?: number | null;
  /** Gives the probabilities' natural logarithms. */
  log?: boolean;
  ties?: "first" | "last";
}

/**
 * The options of sample(). Four filters narrow down the entries that can be drawn. They apply in
 * the order `where`, `topK`, `topP`, `minP`, each to the entries that the one before has kept.
 */
export interface SampleOptions extends Softmax {
  topK?: Setting | null;
  topP?: Setting | null;
  minP?: Setting | null;
  /**
   * By default, sample() throws if a row has nothing to draw, as when `where` excludes all of it.
   * With false, such a row gets the index -1 instead.
   */
  check?: boolean;
  /**
   * The random numbers that decide the draws: one in [0, 1) for each row of logits. Give them to
   * make the draws repeatable. By default they come from Math.random.
   */
  uniform?: HostInput | readonly number[] | number | null;
}

interface Resize {
  /** The new length of each spatial axis. */
  size: PerAxis | ArrayLike<number | bigint>;
  /** The part of x to resize, such as [top, left, bottom, right]. By default all of it. */
  box?: ArrayLike<number> | null;
  alignCorners?: boolean;
}

export interface ResizeOptions extends Resize, Rules, Layout {}

export interface ThresholdOptions extends Resize, Placement {
  /** The result is true where the resized value is above this threshold, which is 0 by default. */
  threshold?: number;
  /**
   * A rectangle for each plane (each separate image in x), in the coordinates of the result. The
   * result is false outside the rectangle, as when a mask is cropped to its detection box.
   */
  within?: HostInput | readonly number[] | readonly (readonly number[])[] | null;
}

interface Search extends Indexing {
  /**
   * Peaks below this value are dropped or, for localMinima, those above it. It is compared with the
   * elements exactly, without first being rounded to x's type.
   */
  threshold?: number | bigint | null;
  /** Keeps only the k best peaks of each separately searched part of x, such as one plane. */
  k?: number | null;
}

export interface PeakOptions extends Search, Layout {
  /**
   * The size of the window that is centred on an element, in which a peak must be the largest. It
   * has an odd length for each spatial axis.
   */
  window: PerAxis;
  per?: "plane" | "sample";
  ties?: "first" | "last";
}

export interface LocalOptions extends Search {
  /** The 1 to 3 axes to search. By default all. */
  axis?: PerAxis | null;
  distance?: number | null;
  prominence?: number | null;
  border?: number;
}

export type Result<X> = X extends DeviceArray ? DeviceArray : Tensor;
export type ValuesAndIndices<X> = { values: Result<X>; indices: Result<X> };
export type ProbabilitiesAndIndices = { probabilities: Tensor; indices: Tensor };
export type ValuesAndRanks = { values: Tensor; ranks: Tensor };
export type MinMax<X> = { min: Result<X>; max: Result<X> };
/** `coordinates` has a row for each peak, and a column for each axis of x. */
export type Peaks<X> = { values: Result<X>; coordinates: Result<X> };

/**
 * The option `out` is existing memory for the call to write its result to. It must have the form
 * that the result would have, one tensor or an object of two, and the call returns it.
 */
type One<X> = { out?: Result<X> };
type Pair<X> = { out?: ValuesAndIndices<X> };

export interface Pooling<Options = PoolOptions> {
  <X extends Input>(x: X, options: Options & Pair<X> & { returnIndices: true }): ValuesAndIndices<X>;
  <X extends Input>(x: X, options: Options & One<X> & { returnIndices?: false }): Result<X>;
  <X extends Input>(x: X, options: Options & { returnIndices?: boolean }): Result<X> | ValuesAndIndices<X>;
}

export interface Reduction {
  <X extends Input>(x: X, options: ReduceOptions & Pair<X> & { returnIndices: true }): ValuesAndIndices<X>;
  <X extends Input>(x: X, options?: ReduceOptions & One<X> & { returnIndices?: false }): Result<X>;
  <X extends Input>(x: X, options: ReduceOptions & { returnIndices?: boolean }): Result<X> | ValuesAndIndices<X>;
}

export interface Resizing {
  (x: HostInput, options: ResizeOptions & { returnProbabilities: true; out?: ProbabilitiesAndIndices }): ProbabilitiesAndIndices;
  (x: HostInput, options: ResizeOptions & { returnProbabilities?: false; out?: Tensor }): Tensor;
}

export interface Kth {
  (x: HostInput, options: KthOptions & Pair<HostInput> & { returnIndices: true }): ValuesAndIndices<HostInput>;
  (x: HostInput, options: KthOptions & One<HostInput> & { returnIndices?: false }): Tensor;
}

export interface Median {
  (x: HostInput, options: MedianOptions & Pair<HostInput> & { returnIndices: true }): ValuesAndIndices<HostInput>;
  (x: HostInput, options?: MedianOptions & One<HostInput> & { returnIndices?: false }): Tensor;
}

export interface Quantile {
  (x: HostInput, options: QuantileOptions & Pair<HostInput> & { returnIndices: true }): ValuesAndIndices<HostInput>;
  (x: HostInput, options: QuantileOptions & One<HostInput> & { returnIndices?: false }): Tensor;
}

export interface LogProbabilities {
  (logits: HostInput, indices: HostInput | readonly number[] | number, options: Softmax & { returnRanks: true; out?: ValuesAndRanks }): ValuesAndRanks;
  (logits: HostInput, indices: HostInput | readonly number[] | number, options?: Softmax & { returnRanks?: false; out?: Tensor }): Tensor;
}

export type Thresholding = (x: HostInput, options: ThresholdOptions & One<HostInput>) => Tensor;
export type TopKMask = (x: HostInput, options: TopKMaskOptions & One<HostInput>) => Tensor;
export type ArgReduction = <X extends Input>(x: X, options?: ReduceOptions & One<X>) => Result<X>;
export type RangeReduction = <X extends Input>(x: X, options?: ReduceOptions & { out?: MinMax<X> }) => MinMax<X>;
export type Unpooling = <X extends Input>(values: X, indices: Input, options: UnpoolOptions & One<X>) => Result<X>;
export type MostLikely = (
  logits: HostInput,
  options?: LikelyOptions & { out?: ProbabilitiesAndIndices },
) => ProbabilitiesAndIndices;
export type Sampling = (logits: HostInput, options?: SampleOptions & { out?: Tensor }) => Tensor;
export type TopK = <X extends Input>(x: X, options: TopKOptions & Pair<X>) => ValuesAndIndices<X>;
export type PeakSearch = <X extends Input>(x: X, options: PeakOptions) => Peaks<X>;
export type LocalSearch = <X extends Input>(x: X, options?: LocalOptions) => Peaks<X>;
