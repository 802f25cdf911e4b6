"""Runs one call in Python and in the page, and compares their bytes."""

import json

import numpy as np

import argpeak
import chromium
from samples import as_tuple

SCRIPT = """async ([name, given]) => {
  const argpeak = await import("/package/index.js");
  const revived = JSON.parse(given, (_, value) => {
    if (value?.bigint) return BigInt(value.bigint);
    if (value?.hex === undefined) return value;
    const {hex, shape, dtype} = value;
    const kind = {float8_e4m3fn: "Uint8", float8_e5m2: "Uint8",
                  bool: "Uint8", float16: "Uint16", bfloat16: "Uint16", int64: "BigInt64",
                  uint64: "BigUint64"}[dtype] ?? dtype[0].toUpperCase() + dtype.slice(1);
    return {data: new globalThis[kind + "Array"](Uint8Array.fromHex(hex).buffer), shape, dtype};
  });
  const found = argpeak[name](...revived);
  return (found.data ? [found] : Object.values(found)).map(
    ({data, shape, dtype}) => ({hex: new Uint8Array(data.buffer).toHex(), shape, dtype}));
}"""


def spelt(value):
    if isinstance(value, np.ndarray | np.generic):
        return {"hex": value.tobytes().hex(), "shape": list(value.shape), "dtype": value.dtype.name}
    match value:
        case argpeak.Blocks():
            return {"blocks": value.n}
        case argpeak.Offsets():
            return {"offsets": value.bounds}
        case argpeak.Labels():
            return {"labels": value.labels, "count": value.count}
        case argpeak.Ranges():
            return {"starts": value.starts, "stops": value.stops}
        case argpeak.Rolling():
            return {"rolling": value.n, "center": value.center}
    return {"running": True}


def check_against_native(page, name, inputs, options, device="cpu"):
    expected = as_tuple(getattr(argpeak, name)(*inputs, **options))
    in_js = {chromium.camel(key): value for key, value in options.items()} | {"device": device}
    if isinstance(threshold := options.get("threshold"), int) and abs(threshold) > 2**53:
        in_js["threshold"] = {"bigint": str(threshold)}
    found = page.evaluate(
        SCRIPT, [chromium.camel(name), json.dumps([*inputs, in_js], default=spelt)]
    )
    assert found == [spelt(part) for part in expected], (inputs[0].dtype, name, options)
    return expected
