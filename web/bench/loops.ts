// Each job as a plain loop over a typed array, the way that one would write it by hand. They skip
// NaN, and so do less than argpeak's default.

import type { Tensor } from "../package/index.js";

type Numbers = Float32Array;
export type Loop = () => ArrayLike<number>[];

export interface Arguments {
  axis?: number | number[];
  kernel?: number[];
  stride?: number;
  padding?: number;
  layout?: string;
  returnIndices?: boolean;
}

const product = (lengths: number[]): number => lengths.reduce((a, b) => a * b, 1);

function like(x: Numbers, length: number): Numbers {
  return new (x.constructor as Float32ArrayConstructor)(length);
}

/** Over the middle axis of [outer, length, inner], in memory order. */
function best(x: Numbers, outer: number, length: number, inner: number, op: string): Numbers[] {
  const [isAbs, isMin, hasIndices] = ["abs", "min", "arg"].map((part) => op.includes(part));
  const values = like(x, outer * inner);
  const indices = new Int32Array(hasIndices ? outer * inner : 0);
  const worst = isMin ? Infinity : -Infinity;
  if (inner === 1) {
    for (let o = 0; o < outer; ++o) {
      let value = worst;
      let index = 0;
      for (let i = 0, at = o * length; i < length; ++i, ++at) {
        const one = isAbs ? Math.abs(x[at]) : x[at];
        if (isMin ? one < value : one > value) {
          value = one;
          index = i;
        }
      }
      values[o] = value;
      if (hasIndices) indices[o] = index;
    }
  } else {
    values.fill(worst);
    for (let o = 0, at = 0; o < outer; ++o) {
      for (let i = 0; i < length; ++i) {
        for (let j = o * inner, end = j + inner; j < end; ++j, ++at) {
          const one = isAbs ? Math.abs(x[at]) : x[at];
          if (isMin ? one < values[j] : one > values[j]) {
            values[j] = one;
            if (hasIndices) indices[j] = i;
          }
        }
      }
    }
  }
  return [values, indices as unknown as Numbers];
}

/** For each place along the middle axis of [outer, kept, inner]. */
function range(x: Numbers, outer: number, kept: number, inner: number): Numbers[] {
  const lows = x.slice(0, kept).map((_, k) => x[k * inner]);
  const highs = lows.slice();
  for (let o = 0, at = 0; o < outer; ++o) {
    for (let k = 0; k < kept; ++k) {
      let low = lows[k];
      let high = highs[k];
      for (const end = at + inner; at < end; ++at) {
        if (x[at] < low) low = x[at];
        if (x[at] > high) high = x[at];
      }
      lows[k] = low;
      highs[k] = high;
    }
  }
  return [lows, highs];
}

/** Over the three middle axes of [planes, depth, height, width, channels]. */
function pool(x: Numbers, shape: number[], kernel: number[], stride: number[], padding: number[], hasIndices: boolean): ArrayLike<number>[] {
  const [planes, depth, height, width, channels] = shape;
  const [depthOut, heightOut, widthOut] = [0, 1, 2].map(
    (a) => Math.floor((shape[a + 1] + 2 * padding[a] - kernel[a]) / stride[a]) + 1,
  );
  const values = like(x, planes * depthOut * heightOut * widthOut * channels);
  const indices = new Int32Array(hasIndices ? values.length : 0);
  for (let p = 0, out = 0; p < planes; ++p) {
    const plane = p * depth * height * width * channels;
    for (let d = 0; d < depthOut; ++d) {
      const z0 = Math.max(d * stride[0] - padding[0], 0);
      const z1 = Math.min(d * stride[0] - padding[0] + kernel[0], depth);
      for (let h = 0; h < heightOut; ++h) {
        const y0 = Math.max(h * stride[1] - padding[1], 0);
        const y1 = Math.min(h * stride[1] - padding[1] + kernel[1], height);
        for (let w = 0; w < widthOut; ++w) {
          const x0 = Math.max(w * stride[2] - padding[2], 0);
          const x1 = Math.min(w * stride[2] - padding[2] + kernel[2], width);
          for (let c = 0; c < channels; ++c, ++out) {
            let value = -Infinity;
            let index = 0;
            for (let z = z0; z < z1; ++z) {
              for (let y = y0; y < y1; ++y) {
                const row = (z * height + y) * width;
                for (let at = row + x0; at < row + x1; ++at) {
                  const one = x[plane + at * channels + c];
                  if (one > value) {
                    value = one;
                    index = at;
                  }
                }
              }
            }
            values[out] = value;
            if (hasIndices) indices[out] = index;
          }
        }
      }
    }
  }
  return hasIndices ? [values, indices] : [values];
}

function poolLoop({ data, shape }: Tensor, { kernel = [], ...rest }: Arguments): Loop {
  const channels = rest.layout === "channels_last" ? shape.slice(-1) : [];
  const first = shape.length - channels.length - kernel.length;
  const inThree = (entries: number[], filler: number): number[] => [filler, filler, ...entries].slice(-3);
  const lengths = inThree(shape.slice(first, first + kernel.length), 1);
  const stride = inThree(kernel.map((taps) => rest.stride ?? taps), 1);
  const padding = inThree(kernel.map(() => rest.padding ?? 0), 0);
  const whole = [product(shape.slice(0, first)), ...lengths, product(channels)];
  return () => pool(data as Numbers, whole, inThree(kernel, 1), stride, padding, rest.returnIndices === true);
}

/** x is dense. The reduced axes are adjacent, or for minmax the kept ones are. */
export function loopFor(op: string, x: Tensor, args: Arguments): Loop {
  if (op === "maxPool") return poolLoop(x, args);
  const data = x.data as Numbers;
  const all = x.shape.map((_, axis) => axis);
  const reduced = [args.axis ?? all].flat().map((axis) => (axis + all.length) % all.length);
  const around = (axes: number[]): [number, number, number] => [
    product(x.shape.slice(0, axes[0] ?? 0)),
    product(axes.map((axis) => x.shape[axis])),
    product(x.shape.slice((axes.at(-1) ?? -1) + 1)),
  ];
  if (op === "minmax") {
    const lengths = around(all.filter((axis) => !reduced.includes(axis)));
    return () => range(data, ...lengths);
  }
  const lengths = around(reduced);
  if (args.returnIndices) return () => best(data, ...lengths, `arg${op}`);
  return () => [best(data, ...lengths, op)[op.startsWith("arg") ? 1 : 0]];
}
