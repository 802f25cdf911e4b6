// The installed package in Node. test_package.py runs this beside it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";

import * as argpeak from "argpeak";
import { failures } from "./cases.js";

const x = { data: Float32Array.of(3, -9, 3, 7, 0, NaN), shape: [2, 3] };

test("the recorded cases", () => {
  assert.deepEqual(failures(argpeak, JSON.parse(readFileSync("cases.json")), "cpu"), []);
});

test("results belong to JavaScript", () => {
  const { min, max } = argpeak.minmax(x, { axis: 1, nan: "omit" });
  argpeak.max(new Uint8Array(100_000_000)); // Grows the module's memory.
  assert.deepEqual(min, { data: Float32Array.of(-9, 0), shape: [2], dtype: "float32" });
  assert.deepEqual(max.data, Float32Array.of(3, 7));
});

test("neither results nor refusals leak", () => {
  const data = new Uint8Array(40_000_000);
  for (let i = 0; i < 60; ++i) {
    assert.equal(argpeak.max(data, { axis: [] }).data.length, data.length);
    assert.throws(() => argpeak.max(data, { axis: 3 }), /out of bounds/);
  }
});

test("a slice of a larger buffer, a Buffer and a picture", () => {
  assert.equal(argpeak.argmax(x.data.subarray(1, 5)).data[0], 2n);
  assert.equal(argpeak.argmax({ data: x.data, shape: [4], offset: 1 }).data[0], 2n);
  assert.equal(argpeak.argmax({ data: x.data, shape: [4], offset: 0 }).data[0], 3n);
  assert.equal(argpeak.argmin({ data: x.data, shape: [3], offset: 3, strides: [-1] }).data[0], 2n);
  assert.equal(argpeak.argmin(Buffer.from("cab")).data[0], 1n);
  const picture = { data: Uint8ClampedArray.of(1, 9, 1, 255, 5, 2, 3, 255), width: 2, height: 1 };
  assert.deepEqual([...argpeak.max(picture, { axis: [0, 1] }).data], [5, 9, 3, 255]);
});

test("a model's tensor is read by its type", () => {
  // These are -2, 1 and 0.5. As integers, the first would be the largest.
  const half = { data: Uint16Array.of(0xc000, 0x3c00, 0x3800), dims: [1, 3], type: "float16" };
  assert.deepEqual(argpeak.max(half, { axis: 1 }), { data: Uint16Array.of(0x3c00), shape: [1], dtype: "float16" });
  const where = { data: Uint8Array.of(1, 0, 1), dims: [3], type: "bool" };
  assert.equal(argpeak.argmax(half, { where }).data[0], 2n);
  // transformers.js has getters on a class, and a method that must not pass for another package's strides.
  class Tensor {
    get data() { return half.data; }
    get dims() { return half.dims; }
    get type() { return half.type; }
    stride() {}
  }
  assert.equal(argpeak.argmax(new Tensor()).data[0], 1n);
});

test("options may be getters, which may make calls of their own", () => {
  class Options {
    nan = "omit";
    get k() { return Number(argpeak.argmax(Int8Array.of(0, 0, 1)).data[0]); }
    get order() { return "min"; }
  }
  assert.deepEqual([...argpeak.topk(x, new Options()).values.data], [-9, 3, 0, 7]);
});

test("a small result outlives the next call, and keeps a NaN's bits", () => {
  const signalling = new Float32Array(Uint32Array.of(0, 0x7f800001).buffer);
  const { values } = argpeak.max(signalling, { returnIndices: true });
  argpeak.max(x.data.subarray(0, 2));
  assert.deepEqual(new Uint32Array(values.data.buffer), Uint32Array.of(0x7f800001));
});

test("a device array", () => {
  const resident = argpeak.toDevice({ ...x, shape: [3, 2], strides: [1, 3] }, "cpu");
  assert.deepEqual([...argpeak.absmin(resident, { axis: 1 }).toHost().data], [3, 0, NaN]);
  resident.dispose();
  resident.dispose();
  assert.throws(() => resident.toHost(), /disposed/);
});

test("a tensor in the module outlives the memory's growth", () => {
  const logits = argpeak.allocate([2, 3]);
  const out = argpeak.allocate([2], "uint8");
  logits.data.set([1, 7, 3, 9, 2, 9]);
  const before = logits.data;
  // The mask's copy grows the memory in the middle of the call.
  const where = { data: new Uint8Array(300_000_001).fill(1, 1), shape: [3], strides: [150_000_000] };
  assert.equal(argpeak.argmax(logits, { axis: 1, where, out }), out);
  assert.throws(() => argpeak.localMaxima(before), /take .data anew/);
  assert.deepEqual([...out.data], [1, 2]);
  assert.equal(argpeak.argmin(logits.data.subarray(3)).data[0], 1n);
  assert.throws(() => argpeak.max(logits, { axis: 1, out: logits.data.subarray(0, 2) }), /overlaps x/);
  logits.dispose();
  logits.dispose();
  assert.throws(() => argpeak.max(logits), /disposed/);
  assert.deepEqual(argpeak.allocate([2, 3]).data, new Float32Array(6));
});

test("a result serves as the next call's out", () => {
  const out = argpeak.topk(x, { k: 1, nan: "omit", indexDtype: "int8" });
  assert.equal(argpeak.topk(x, { k: 1, order: "min", nan: "omit", out }), out);
  assert.deepEqual([...out.values.data, ...out.indices.data], [-9, 0, 1, 1]);
  assert.throws(() => argpeak.topk(x, { k: 2, out }), /out.values has shape \[2, 1\]/);
  assert.deepEqual([...out.values.data], [-9, 0]);
  const both = new Int32Array(5).fill(8);
  argpeak.argminmax(x, { axis: 1, nan: "omit", out: { min: both.subarray(0, 2), max: both.subarray(3) } });
  assert.deepEqual([...both], [1, 1, 8, 0, 0]);
  const resident = argpeak.toDevice(new Int32Array(3), "cpu");
  argpeak.argmax(x, { axis: 0, where: Uint8Array.of(1, 0, 1), out: resident });
  assert.deepEqual([...resident.toHost().data], [1, -1, 1]);
});

test("refusals name the cause", () => {
  assert.deepEqual(argpeak.devices(), ["cpu"]);
  for (const [call, name, message] of [
    [() => argpeak.max([1, 2]), "TypeError", /typed array/],
    [() => argpeak.max(new DataView(new ArrayBuffer(4))), "TypeError", /DataView/],
    [() => argpeak.max({ ...x, dtype: "bfloat16" }), "TypeError", /must be Uint16Array/],
    [() => argpeak.argmax(x, { indexDtype: "float32" }), "TypeError", /integer type/],
    [() => argpeak.max({ ...x, shape: [2, 2] }), "RangeError", /must be 4, not 6/],
    [() => argpeak.max({ ...x, strides: [4, 1] }), "RangeError", /reaches elements 0 to 6/],
    [() => argpeak.max({ data: x.data }), "TypeError", /{data, shape}, {data, dims, type}/],
    [() => argpeak.max({ data: x.data, dims: [2, 2], type: "float32" }), "RangeError", /for dims \[2,2\] must be 4/],
    [() => argpeak.max({ data: x.data, dims: [2.5], type: "float32" }), "RangeError", /^x.dims must be an array/],
    [() => argpeak.max({ data: x.data, dims: [6], type: "float16" }), "TypeError", /^x.type is float16/],
    [() => argpeak.max({ data: new Uint8Array(1), dims: [2], type: "int4" }), "RangeError", /^x.type must be one of/],
    [() => argpeak.max({ data: ["a"], dims: [1], type: "string" }), "TypeError", /^x.data must be a typed array/],
    [() => argpeak.sample(x, { topK: -2 }), "RangeError", /^topK is -2/],
    [() => argpeak.sample(x, { topP: 2 }), "RangeError", /^topP is 2/],
    [() => argpeak.sample(x, { minP: 2 }), "RangeError", /^minP is 2/],
    [() => argpeak.topk(x, { k: 1, axis: null }), "RangeError", /^axis must be an integer/],
    [() => argpeak.argmax(x, { returnIndices: true }), "RangeError", /an option must be one of/],
    [() => argpeak.argmax(new Int8Array(300), { indexDtype: "int8" }), "RangeError", /^indexDtype is int8/],
    [() => argpeak.argmax(x, { indexDtype: "float8_e5m2" }), "TypeError", /^indexDtype is float8_e5m2/],
    [() => argpeak.max({ ...x, stride: [1, 2] }), "TypeError", /must have strides/],
    [() => argpeak.maxPool(x, { kernel: 2 }), "RangeError", /\[2\] for one .* \[2, 2\] for two$/],
    [() => argpeak.argmax(x, { indexDtype: "bool" }), "TypeError", /indexDtype/],
    [() => argpeak.max(x, 1), "RangeError", /options must be an object/],
    [() => argpeak.max(x, { axis: 0.5 }), "RangeError", /axis/],
    [() => argpeak.argmax(x, { index_dtype: "uint8" }), "RangeError", /"indexDtype"/],
    [() => argpeak.maxPool(x, { kernel: [1], padding: 2 ** 30 }), "RangeError", /out of memory/],
    [() => argpeak.topk(x, {}), "RangeError", /k must be an integer/],
    [() => argpeak.topk(x, 2), "RangeError", /options must be an object/],
    [() => argpeak.topk(x, { k: 1, out: new Float32Array(2) }), "TypeError", /out.values must be/],
    [() => argpeak.max(x, { axis: 1, out: x.data.subarray(4) }), "RangeError", /out overlaps x/],
    [() => argpeak.max(x, { axis: 1, out: { data: new Float32Array(3), shape: [2], strides: [2] } }), "RangeError", /allocate/],
    [() => argpeak.max(x, { where: Float32Array.of(1) }), "TypeError", /must be bool/],
    [() => argpeak.max(x, { axis: 1, over: { blocks: 2, center: true } }), "RangeError", /"center"/],
    [() => argpeak.max(x, { axis: 1, over: 2 }), "RangeError", /{blocks}/],
    [() => argpeak.max(x, { axis: 1, over: { offsets: [0, 1.5] } }), "RangeError", /each of offsets/],
    [() => argpeak.max(x, { axis: 1, over: { labels: [0, 0, 2 ** 40] } }), "RangeError", /out of memory/],
    [() => argpeak.findPeaks(x, { window: [2] }), "RangeError", /odd/],
    [() => argpeak.localMaxima(x, { threshold: "1" }), "RangeError", /threshold must be a number/],
    [() => argpeak.maxUnpool(x, x, { kernel: [2], inputSize: [6] }), "TypeError", /integer type/],
    [() => argpeak.allocate([2 ** 31]), "RangeError", /out of memory/],
    [() => argpeak.allocate([-1]), "RangeError", /0 or more/],
    [() => argpeak.max(x, { device: "gl" }), "DeviceError", /WebGL2 is missing/],
  ]) {
    assert.throws(call, { name, message });
  }
});

test("lists may be long, typed or nested", () => {
  const q = Array.from({ length: 5001 }, (_, i) => i / 5000);
  assert.equal(argpeak.quantile(Float32Array.of(5, 1, 3), { q }).data[1250], 2);
  const ones = { data: new Float32Array(4).fill(1), shape: [1, 2, 2] };
  const mask = argpeak.thresholdResized(ones, { size: BigInt64Array.of(2n, 3n), within: [[0, 0, 1, 2]] });
  assert.deepEqual([...mask.data], [1, 1, 0, 0, 0, 0]);
  assert.equal(argpeak.logProbabilities(Float32Array.of(0, -Infinity), 0).data[0], 0);
  assert.throws(() => argpeak.sample(ones, { topK: [1, null] }), /topK\[1\] must be a number/);
});
