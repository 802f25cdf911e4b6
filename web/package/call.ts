// The steps around every operation: tensors in, results back.

import type * as native from "./native.js";
import type { Over } from "./options.js";
import { integer } from "./spelling.js";
import { run } from "./staging.js";
import type { Operand } from "./staging.js";
import { DeviceArray, tensorsOf, viewOf } from "./tensors.js";
import type { HostInput, Input } from "./tensors.js";

/** The options that hold tensors. */
export interface Staged {
  where?: Input | null;
  over?: Over | null;
  out?: unknown;
}

/** JavaScript has no array of bools. */
function maskOf(where: Input): Input {
  if (where instanceof DeviceArray) return where;
  const { data, shape, dtype, strides, offset } = viewOf("where", where);
  const isBytes = data[Symbol.toStringTag] === "Uint8Array" && (dtype ?? "uint8") === "uint8";
  return { data, shape, dtype: isBytes ? "bool" : dtype, strides, offset };
}

function listOf(name: string, list: HostInput | readonly number[]): Input {
  if (!Array.isArray(list)) return list as HostInput;
  return BigInt64Array.from(list, (entry) => BigInt(integer(`each of ${name}`, entry)));
}

/** One result, or with `names` an object of two. */
export function call(
  command: native.Command,
  operands: Operand[],
  request: native.Request,
  { where, over, out }: Staged,
  names?: readonly string[],
): unknown {
  if (where != null) operands.push({ field: "where", name: "where", tensor: maskOf(where) });
  for (const name of over == null ? [] : ["offsets", "labels", "starts", "stops"]) {
    const list = (over as Record<string, HostInput | undefined>)[name];
    if (list !== undefined) operands.push({ field: name === "stops" ? "overStops" : "overList", name, tensor: listOf(name, list) });
  }
  if (out == null) {
    const owned = run(command, operands, request, names?.length ?? 1);
    const isResident = operands[0].tensor instanceof DeviceArray;
    const results = isResident ? owned.map((one) => new DeviceArray(one)) : tensorsOf(owned);
    return names === undefined ? results[0] : { [names[0]]: results[0], [names[1]]: results[1] };
  }
  for (const [i, name] of (names ?? [undefined]).entries()) {
    const tensor = (name === undefined ? out : (out as Record<string, unknown>)[name]) as Input;
    const shown = name === undefined ? "out" : `out.${name}`;
    if (!(tensor instanceof DeviceArray || ArrayBuffer.isView(tensor) || "data" in Object(tensor))) {
      throw new TypeError(`${shown} must be a tensor, such as one from allocate()`);
    }
    operands.push({ field: i === 0 ? "out" : "secondOut", name: shown, tensor, isOutput: true });
  }
  run(command, operands, request, 0);
  return out;
}
