import assert from "node:assert/strict";

import * as argpeak from "argpeak";

const expect = (result, wanted) => assert.deepEqual([...result.data], wanted);
const x = Float32Array.of(1, 7, -9, 7, 0, 4, 2, 3);
const rows = { data: x, shape: [2, 4], dtype: "float32", strides: [4, 1], offset: 0 };
const rules = { nan: "omit", ties: "last", indexDtype: "int32", device: "cpu" };

expect(argpeak.argmax(rows, { axis: 1, keepdims: true, ...rules }), [3, 1]);
expect(argpeak.argmin(rows, { axis: [0] }), [1n, 1n, 0n, 1n]);
expect(argpeak.absmax(rows, { axis: null, returnIndices: true }).indices, [2n]);
expect(argpeak.min(x), [-9]);
expect(argpeak.absmin(x), [0]);
expect(argpeak.argabsmax(x), [2n]);
expect(argpeak.argabsmin(x), [4n]);
expect(argpeak.minmax(x).min, [-9]);
expect(argpeak.argminmax(x).max, [1n]);

const window = { kernel: 3, stride: [2], padding: [[1, 1]], dilation: 1, ceilMode: false };
const forms = { layout: "channels_first", index: "plane", returnIndices: true };
expect(argpeak.maxPool(x, { ...window, ...forms, ...rules }).indices, [1, 3, 3, 5]);
expect(argpeak.minPool(x, { kernel: 2, stride: 3, padding: "same" }), [1, 0, 2]);

const resident = argpeak.toDevice(rows, argpeak.devices()[0]);
assert.ok(resident instanceof argpeak.DeviceArray);
assert.deepEqual(argpeak.max(resident, { axis: 1 }).toHost(), {
  data: Float32Array.of(7, 4),
  shape: [2],
  dtype: "float32",
});
resident.dispose();
assert.ok(argpeak.describeDevice("cpu"));
assert.throws(() => argpeak.max(x, { device: "gl" }), argpeak.DeviceError);
