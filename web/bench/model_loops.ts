// What follows a model, as the loops that a careful programmer would write: they read memory in
// order, and sort only what they must. They ignore NaN, and so do less than argpeak.

export function argmax(x: Float32Array): number {
  let winner = 0;
  let best = x[0];
  for (let i = 1; i < x.length; ++i) {
    if (x[i] > best) {
      best = x[i];
      winner = i;
    }
  }
  return winner;
}

/** The best class of each pixel, where each class has a plane of its own. */
export function argmaxOfPlanes(x: Float32Array, classes: number): Uint8Array {
  const pixels = x.length / classes;
  const best = x.slice(0, pixels);
  const mask = new Uint8Array(pixels);
  for (let label = 1, at = pixels; label < classes; ++label) {
    for (let i = 0; i < pixels; ++i, ++at) {
      if (x[at] > best[i]) {
        best[i] = x[at];
        mask[i] = label;
      }
    }
  }
  return mask;
}

/** The indices of each row's best k, by insertion into a sorted list. */
export function topk(x: Float32Array, k: number, rows = 1): Int32Array {
  const length = x.length / rows;
  const best = new Float32Array(k);
  const indices = new Int32Array(rows * k);
  for (let row = 0; row < rows; ++row) {
    const from = row * length;
    const to = row * k;
    let threshold = -Infinity;
    best.fill(threshold);
    for (let i = 0; i < length; ++i) {
      const value = x[from + i];
      if (value <= threshold) continue;
      let place = k - 1;
      for (; place > 0 && best[place - 1] < value; --place) {
        best[place] = best[place - 1];
        indices[to + place] = indices[to + place - 1];
      }
      best[place] = value;
      indices[to + place] = i;
      threshold = best[k - 1];
    }
  }
  return indices;
}

/** Keeps the fewest of the ranked tokens that weigh `wanted`, and draws one of those. */
function draw(ranked: ArrayLike<number>, weights: Float64Array, wanted: number, uniform: number): number {
  let kept = 0;
  for (let i = 0; i < weights.length && kept < wanted; ++i) kept += weights[i];
  let place = 0;
  for (let running = weights[0]; running <= uniform * kept; running += weights[place]) ++place;
  return ranked[place];
}

export function sampleTopK(logits: Float32Array, k: number, topP: number, uniform: number): number {
  const ranked = topk(logits, k);
  const weights = Float64Array.from(ranked, (token) => Math.exp(logits[token] - logits[ranked[0]]));
  return draw(ranked, weights, topP * weights.reduce((a, b) => a + b), uniform);
}

export function sampleTopP(logits: Float32Array, topP: number, uniform: number): number {
  const best = logits[argmax(logits)];
  let total = 0;
  for (let i = 0; i < logits.length; ++i) total += Math.exp(logits[i] - best);
  // All the tokens below this together weigh less than topP leaves out, so they need no sorting.
  const threshold = best + Math.log(((1 - topP) * total) / logits.length);
  const ranked: number[] = [];
  for (let i = 0; i < logits.length; ++i) if (logits[i] >= threshold) ranked.push(i);
  ranked.sort((a, b) => logits[b] - logits[a] || a - b);
  return draw(ranked, Float64Array.from(ranked, (token) => Math.exp(logits[token] - best)), topP * total, uniform);
}

/** For each output along an axis, its first tap and the weight of the next. */
function tapsOf(inputs: number, outputs: number): { firsts: Int32Array; weights: Float32Array } {
  const place = (_: unknown, i: number): number => Math.min(Math.max(((i + 0.5) * inputs) / outputs - 0.5, 0), inputs - 1);
  const places = Float64Array.from({ length: outputs }, place);
  return { firsts: Int32Array.from(places), weights: Float32Array.from(places, (one) => one % 1) };
}

/** Resizes a row of one class at a time, so that it never holds the resized tensor either. */
export function argmaxResized(x: Float32Array, shape: readonly number[], size: readonly number[]): Uint8Array {
  const [classes, rows, columns] = shape;
  const [height, width] = size;
  const down = tapsOf(rows, height);
  const { firsts, weights } = tapsOf(columns, width);
  const mask = new Uint8Array(height * width);
  const mixed = new Float32Array(columns + 1);
  const best = new Float32Array(width);
  for (let y = 0; y < height; ++y) {
    const weight = down.weights[y];
    best.fill(-Infinity);
    for (let label = 0; label < classes; ++label) {
      const upper = (label * rows + down.firsts[y]) * columns;
      const lower = weight === 0 ? upper : upper + columns;
      for (let i = 0; i < columns; ++i) mixed[i] = x[upper + i] + (x[lower + i] - x[upper + i]) * weight;
      for (let i = 0; i < width; ++i) {
        const left = mixed[firsts[i]];
        const value = left + (mixed[firsts[i] + 1] - left) * weights[i];
        if (value > best[i]) {
          best[i] = value;
          mask[y * width + i] = label;
        }
      }
    }
  }
  return mask;
}

/** A ResNet's pool: 3 x 3, with a stride of 2 and a padding of 1, on square planes of an even side. */
export function stemPool(x: Float32Array, side: number): Float32Array {
  const pooled = new Float32Array(x.length / 4);
  for (let plane = 0, out = 0; plane < x.length; plane += side * side) {
    for (let y = 0; y < side; y += 2) {
      for (let i = 0; i < side; i += 2) {
        let best = -Infinity;
        for (let row = Math.max(y - 1, 0); row <= y + 1; ++row) {
          for (let column = Math.max(i - 1, 0); column <= i + 1; ++column) {
            best = Math.max(best, x[plane + row * side + column]);
          }
        }
        pooled[out++] = best;
      }
    }
  }
  return pooled;
}
