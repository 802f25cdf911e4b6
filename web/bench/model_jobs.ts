// Ten jobs that follow a model, beside plain loops. The inputs are in JavaScript's own memory, so
// argpeak's times include the copies.

import * as argpeak from "../package/index.js";
import * as loops from "./model_loops.js";
import { race } from "./timing.js";

interface Job {
  name: string;
  x: { data: Float32Array; shape: number[] };
  ours(x: argpeak.View): argpeak.Tensor;
  loop(data: Float32Array): ArrayLike<number>;
}

export interface Timing {
  name: string;
  /** In seconds. */
  loop: number;
  argpeak: number;
}

let seed = 1;
const random = (): number => (seed = (seed * 48271) % 2147483647) / 2147483647;

function tensor(shape: number[], element: () => number): Job["x"] {
  return { data: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, element), shape };
}

const noise = (...shape: number[]): Job["x"] =>
  tensor(shape, () => 2 * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random()));

/** A language model's probabilities fall with their rank by a power law. */
const vocabulary = (length: number): Job["x"] => tensor([length], () => -1.5 * Math.log(1 + length * random()));

function argmaxJob(name: string, x: Job["x"]): Job {
  return { name, x, ours: (given) => argpeak.argmax(given, { indexDtype: "int32" }), loop: (data) => [loops.argmax(data)] };
}

function topkJob(x: Job["x"], k: number): Job {
  const rows = x.data.length / x.shape[x.shape.length - 1];
  return {
    name: `top ${k} of ${x.shape.join(" x ")}`,
    x,
    ours: (given) => argpeak.topk(given, { k, indexDtype: "int32" }).indices,
    loop: (data) => loops.topk(data, k, rows),
  };
}

function jobs(): Job[] {
  const logits = vocabulary(128256);
  return [
    argmaxJob("argmax of 1000", noise(1000)),
    argmaxJob("argmax of 128256", logits),
    {
      name: "argmax of 21 planes of 256 x 256",
      x: noise(21, 256, 256),
      ours: (x) => argpeak.argmax(x, { axis: 0, indexDtype: "uint8" }),
      loop: (data) => loops.argmaxOfPlanes(data, 21),
    },
    topkJob(noise(1000), 5),
    topkJob(noise(256, 1000), 5),
    topkJob(logits, 40),
    {
      name: "sample of 128256, topK 40",
      x: logits,
      ours: (x) => argpeak.sample(x, { topK: 40, topP: 0.95, uniform: 0.5, indexDtype: "int32" }),
      loop: (data) => [loops.sampleTopK(data, 40, 0.95, 0.5)],
    },
    {
      name: "sample of 128256, topP 0.95",
      x: logits,
      ours: (x) => argpeak.sample(x, { topP: 0.95, uniform: 0.5, indexDtype: "int32" }),
      loop: (data) => [loops.sampleTopP(data, 0.95, 0.5)],
    },
    {
      name: "mask of 513 x 513 from 21 x 65 x 65",
      x: noise(21, 65, 65),
      ours: (x) => argpeak.argmaxResized(x, { size: [513, 513], indexDtype: "uint8" }),
      loop: (data) => loops.argmaxResized(data, [21, 65, 65], [513, 513]),
    },
    {
      name: "3 x 3 pool of 64 x 112 x 112",
      x: noise(1, 64, 112, 112),
      ours: (x) => argpeak.maxPool(x, { kernel: 3, stride: 2, padding: 1 }),
      loop: (data) => loops.stemPool(data, 112),
    },
  ];
}

function measure({ name, x, ours, loop }: Job): Timing {
  const expected = loop(x.data);
  const found = ours(x).data as Int32Array;
  // The resizing loop rounds differently, so it may pick the other class where two nearly tie.
  const differences = found.filter((one, i) => one !== expected[i]).length;
  if (found.length !== expected.length || differences > 1e-4 * found.length) throw new Error(`${name}: the answers differ`);
  const [ourTime, loopTime] = race([() => ours(x), () => loop(x.data)]);
  return { name, loop: loopTime, argpeak: ourTime };
}

export function measureJobs(): Timing[] {
  return jobs().map(measure);
}

/** Shorter rows than any of the ten jobs has, where the cost of a call is most of the time. */
export function measureShortRows(): Timing[] {
  return [30, 300].map((length) => measure(argmaxJob(`argmax of ${length}`, noise(length))));
}
