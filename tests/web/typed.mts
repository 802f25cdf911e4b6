// Code as users write it, which the package's types must accept. It is only compiled.
import * as argpeak from "argpeak";

const x = argpeak.allocate([2, 3]);
x.data.set([1, 7, 3, 9, 2, 9]);
argpeak.allocate([2], "int64").data.fill(1n);

let last: argpeak.Tensor | undefined;
last = argpeak.argmax(x, { axis: 1, out: last, over: { blocks: 2 }, where: Uint8Array.of(1) });
const top = argpeak.topk(x, { k: 1 });
argpeak.topk(x, { k: 1, out: top }).values.data.length;
const pooled = argpeak.adaptiveMaxPool(x, { outputSize: [1], returnIndices: true });
argpeak.maxUnpool(pooled.values, pooled.indices, { kernel: [3], inputSize: [3], out: x });
argpeak.localMaxima(argpeak.toDevice(x, "cpu"), { threshold: 1n }).coordinates.toHost();

declare const fromOnnxRuntime: { readonly data: Float32Array | string[]; readonly dims: readonly number[]; readonly type: "float32" | "string" };
Number(argpeak.sample(fromOnnxRuntime, { topP: 0.9 }).data[0]);

for (const f of [argpeak.argmax, argpeak.minmax]) f(x, { axis: 0 });
[argpeak.max, argpeak.argmax].map((f) => f(x, { axis: 0 }));
export const wrapped: argpeak.ArgReduction = (given, options) => argpeak.argmax(given, options);

// @ts-expect-error: a pair needs a pair of outputs.
argpeak.topk(x, { k: 1, out: x });
