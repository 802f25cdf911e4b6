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

test("a device array", () => {
  const resident = argpeak.toDevice({ ...x, shape: [3, 2], strides: [1, 3] }, "cpu");
  assert.deepEqual([...argpeak.absmin(resident, { axis: 1 }).toHost().data], [3, 0, NaN]);
  resident.dispose();
  resident.dispose();
  assert.throws(() => resident.toHost(), /disposed/);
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
    [() => argpeak.max({ data: x.data, dims: [2, 3] }), "TypeError", /shape/],
    [() => argpeak.max({ ...x, stride: [1, 2] }), "TypeError", /must have strides/],
    [() => argpeak.maxPool(x, { kernel: 2 }), "RangeError", /\[2\] for one .* \[2, 2\] for two$/],
    [() => argpeak.argmax(x, { indexDtype: "bool" }), "TypeError", /indexDtype/],
    [() => argpeak.max(x, 1), "RangeError", /options must be an object/],
    [() => argpeak.max(x, { axis: 0.5 }), "RangeError", /axis/],
    [() => argpeak.argmax(x, { index_dtype: "uint8" }), "RangeError", /"indexDtype"/],
    [() => argpeak.maxPool(x, { kernel: [1], padding: 2 ** 30 }), "RangeError", /out of memory/],
    [() => argpeak.max(x, { device: "gl" }), "DeviceError", /WebGL2 is missing/],
  ]) {
    assert.throws(call, { name, message });
  }
});
