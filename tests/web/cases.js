// Runs recorded cases through the package, in a browser or in Node. Returns those that fail.

const STORAGE = {
  int16: Int16Array, int32: Int32Array, int64: BigInt64Array, uint8: Uint8Array, uint16: Uint16Array,
  float16: Uint16Array, float32: Float32Array, float64: Float64Array,
};
const FLOAT16_BITS = { 0: 0, 1: 0x3c00 };
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function parse(value, dtype) {
  if (dtype === "int64") return BigInt(value);
  if (dtype === "float16") return FLOAT16_BITS[value];
  return { nan: NaN, inf: Infinity, "-inf": -Infinity }[value] ?? value;
}

function dataOf(spec, dtype) {
  if (spec.data) return STORAGE[dtype].from(spec.data.map((value) => parse(value, dtype)));
  const data = new STORAGE[dtype](spec.shape.reduce((a, b) => a * b, 1)).fill(parse(spec.fill, dtype));
  for (const [place, value] of Object.entries(spec.set)) data[place] = parse(value, dtype);
  return data;
}

function inputOf({ shape, dtype, memory }, data) {
  const product = (lengths) => lengths.reduce((a, b) => a * b, 1);
  const inC = shape.map((_, axis) => product(shape.slice(axis + 1)));
  if (memory === "reversed") {
    return { data: data.reverse(), shape, dtype, strides: inC.map((s) => -s), offset: data.length - 1 };
  }
  if (memory !== "fortran") return { data, shape, dtype };
  const strides = shape.map((_, axis) => product(shape.slice(0, axis)));
  const moved = data.slice();
  data.forEach((value, i) => {
    moved[shape.reduce((at, n, axis) => at + (Math.floor(i / inC[axis]) % n) * strides[axis], 0)] = value;
  });
  return { data: moved, shape, dtype, strides };
}

function passes(argpeak, one, device) {
  const options = Object.fromEntries(Object.entries(one.args).map(([name, value]) => [camel(name), value]));
  let result;
  try {
    result = argpeak[camel(one.op)](inputOf(one, dataOf(one, one.dtype)), { ...options, device });
  } catch (error) {
    if (one.raises === "ValueError") return error instanceof RangeError;
    throw error;
  }
  const parts = result.data ? [result] : Object.values(result);
  return parts.length === one.expect?.length && parts.every(({ data, shape, dtype }, i) => {
    const expected = dataOf(one.expect[i], dtype);
    return `${shape}` === `${one.expect[i].shape}` && expected.every((value, at) => Object.is(value, data[at]));
  });
}

export function failures(argpeak, cases, device) {
  return cases.filter((one) => !passes(argpeak, one, device)).map((one) => one.why);
}
