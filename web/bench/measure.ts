// Checks and times one workload. Each gets a fresh page, so the loops are compiled for it alone.

import * as argpeak from "../package/index.js";
import { loopFor } from "./loops.js";
import type { Arguments } from "./loops.js";
import { seconds } from "./timing.js";

export interface Workload {
  op: string;
  shape: number[];
  dtype: argpeak.DType;
  args: Arguments;
  /** The same job as a view, if the workload transposes its input. */
  view?: { shape: number[]; strides: number[]; args: Arguments };
}

const STORAGE: Partial<Record<argpeak.DType, new (buffer: ArrayBuffer) => argpeak.TypedArray>> = {
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

export async function measure(workload: Workload, dataUrl: string): Promise<Record<string, number>> {
  const { op, shape, dtype, args, view } = workload;
  const storage = STORAGE[dtype];
  if (storage === undefined) throw new Error(`JavaScript has no array of ${dtype}`);
  const x = { data: new storage(await (await fetch(dataUrl)).arrayBuffer()), shape, dtype };
  const operation = argpeak[op as "max"] as (x: argpeak.Input, options: object) => object;
  const options = { ...(view?.args ?? args), indexDtype: "int32" };
  const parts = (result: object): argpeak.Tensor[] => ("data" in result ? [result] : Object.values(result));
  const on = (device: string) => (): object => operation({ ...x, ...view }, { ...options, device });

  const resident = argpeak.allocate(shape, dtype);
  (resident.data as Uint8Array).set(x.data as Uint8Array);
  const like = (one: argpeak.Tensor): argpeak.Tensor => argpeak.allocate(one.shape, one.dtype);
  const first = on("cpu")();
  const out = "data" in first
    ? like(first as argpeak.Tensor)
    : Object.fromEntries(Object.entries(first).map(([name, one]) => [name, like(one)]));
  const reusing = { ...options, out };
  const inPlace = (): object => operation(view ? { ...view, data: resident.data } : resident, reusing);
  const loop = loopFor(op, x, args);
  const jobs = Object.entries({ loop, inPlace, cpu: on("cpu"), gl: on("gl") });

  const expected = loop();
  for (const [name, job] of jobs.slice(1)) {
    const agrees = (part: ArrayLike<number>, i: number): boolean =>
      part.length === expected[i].length && (part as Int32Array).every((one, at) => one === expected[i][at]);
    if (!parts(job()).every((one, i) => agrees(one.data as Int32Array, i))) throw new Error(`${name} disagrees with the loop`);
  }
  const best: Record<string, number> = {};
  for (let round = 0; round < 7; ++round) {
    for (const [name, job] of jobs) {
      if (name !== "gl" || round === 6) best[name] = Math.min(best[name] ?? Infinity, seconds(job));
    }
  }
  return best;
}
