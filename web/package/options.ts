// The types of the options and results. docs/web.md has their meaning.

import type { DType } from "./dtypes.js";
import type { DeviceArray, HostInput, Input, Tensor } from "./tensors.js";

type PerAxis = number | readonly number[];

interface Placement {
  /** "gl" sends a host input to WebGL2 and brings the results back. By default, where x is. */
  device?: string;
}

interface Indexing extends Placement {
  /** By default that of `out`, or "int64", which is a BigInt64Array. */
  indexDtype?: DType;
}

export interface Rules extends Indexing {
  /** "propagate": a NaN beats every number. "omit": NaNs do not compete. */
  nan?: "propagate" | "omit";
  ties?: "first" | "last";
}

interface Masking {
  /** Broadcasts to x's shape. Only the elements where it is not 0 compete. A Uint8Array will do. */
  where?: Input | null;
}

/** Cuts the one axis into sets, each with a result. */
export type Over =
  | { blocks: number }
  | { offsets: HostInput | readonly number[] }
  | { labels: HostInput | readonly number[]; count?: number | null }
  | { rolling: number; center?: boolean }
  | { running: true }
  | { starts: HostInput | readonly number[]; stops: HostInput | readonly number[] };

export interface ReduceOptions extends Rules, Masking {
  /** By default all. An index counts in C order over these axes. */
  axis?: PerAxis | null;
  keepdims?: boolean;
  over?: Over | null;
}

interface Layout {
  /** Pictures are "channels_last". */
  layout?: "channels_first" | "channels_last";
}

interface Window extends Layout {
  kernel: PerAxis;
  /** By default the kernel. */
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

/** The forward call's window, and its input's spatial lengths. */
export interface UnpoolOptions extends Placement, Window {
  inputSize: PerAxis;
}

interface Ranking extends Rules, Masking {
  k: number;
  order?: "max" | "min" | "absmax" | "absmin";
}

type ApartSets = Exclude<Over, { rolling: number } | { running: true } | { starts: unknown }>;

export interface TopKOptions extends Ranking {
  /** By default the last. */
  axis?: number;
  /** With false, the same elements come in the order of their indices. */
  sorted?: boolean;
  /** The axis then becomes two: the sets, and k. */
  over?: ApartSets | null;
}

export interface KthOptions extends Ranking {
  /** By default all. */
  axis?: number | null;
  keepdims?: boolean;
}

export interface TopKMaskOptions extends Omit<Ranking, "indexDtype"> {
  /** By default all. */
  axis?: number | null;
  over?: ApartSets | null;
}

export interface MedianOptions extends Omit<ReduceOptions, "over"> {
  /** What to give for a quantile that falls between two elements. Only the middle three have an index. */
  method?: "linear" | "lower" | "higher" | "nearest" | "midpoint";
  over?: ApartSets | null;
}

export interface QuantileOptions extends MedianOptions {
  /** From 0 to 1. An array of them adds a first axis to the result. */
  q: number | ArrayLike<number>;
}

/** One number for every row of logits, or an array with a number for each row. */
type Setting = number | readonly number[] | HostInput;

interface Softmax extends Indexing, Masking {
  /** By default the last. */
  axis?: number;
  /** The logits are divided by it. At 0 only the largest count. */
  temperature?: Setting;
}

export interface LikelyOptions extends Softmax {
  /** The best k, along an axis of that length. */
  k?: number | null;
  /** Gives the probabilities' natural logarithms. */
  log?: boolean;
  ties?: "first" | "last";
}

/** The filters apply in the order where, topK, topP, minP. */
export interface SampleOptions extends Softmax {
  topK?: Setting | null;
  topP?: Setting | null;
  minP?: Setting | null;
  /** With false, a row from which nothing can be drawn gives -1 and does not throw. */
  check?: boolean;
  /** A number in [0, 1) for each set. By default from Math.random. */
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
  /** By default 0. */
  threshold?: number;
  /** A rectangle of the result for each plane, outside which the result is false. */
  within?: HostInput | readonly number[] | readonly (readonly number[])[] | null;
}

interface Search extends Indexing {
  /** The worst value to keep. It is compared exactly. */
  threshold?: number | bigint | null;
  /** The most to keep in each group. */
  k?: number | null;
}

export interface PeakOptions extends Search, Layout {
  /** An odd length for each spatial axis. */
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

/** `out` has the form of the call's result, and is returned. */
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
