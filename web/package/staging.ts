// Takes a call's tensors into the module's memory, unless they are there, and outputs back.

import * as native from "./native.js";
import { DeviceArray, handleOf, reachOf, viewOf } from "./tensors.js";
import type { Input, Reach } from "./tensors.js";

export interface Operand {
  /** In the request. */
  field: string;
  /** In messages. */
  name: string;
  tensor: Input;
  isOutput?: boolean;
}

interface Copy extends Reach {
  operand: Operand;
  address: number;
}

function bytesOf({ buffer, begin, end }: Reach): Uint8Array {
  return new Uint8Array(buffer, begin, end - begin);
}

/** The module sees only the copies, which are apart. */
function checkApart(copies: readonly Copy[]): void {
  for (const out of copies) {
    if (!out.operand.isOutput) continue;
    for (const other of copies) {
      if (other !== out && other.buffer === out.buffer && Math.max(out.begin, other.begin) < Math.min(out.end, other.end)) {
        throw new RangeError(`${out.operand.name} overlaps ${other.operand.name}: it needs memory of its own`);
      }
    }
  }
}

/** Returns the `results` tensors that the command makes. */
export function run(command: native.Command, operands: readonly Operand[], request: native.Request, results: number): native.Owned[] {
  // All are described first, since an allocation may empty the arrays that view the module.
  const copies: Copy[] = [];
  for (const operand of operands) {
    const { field, name, tensor } = operand;
    if (tensor instanceof DeviceArray) {
      request[field] = [handleOf(tensor)];
      continue;
    }
    const view = viewOf(name, tensor);
    const reach = reachOf(name, view);
    request[field] = reach.field;
    if (reach.buffer === native.memory().buffer) continue;
    if (operand.isOutput && view.strides !== undefined) {
      throw new RangeError(`${name} has strides, which only a tensor from allocate() may`);
    }
    copies.push({ ...reach, operand, address: 0 });
  }
  checkApart(copies);
  try {
    for (const copy of copies) {
      copy.address = native.malloc(copy.end - copy.begin);
      copy.field[1] += copy.address - copy.begin;
      if (!copy.operand.isOutput && copy.end > copy.begin) native.memory().set(bytesOf(copy), copy.address);
    }
    const made = native.perform(command, request, results);
    for (const copy of copies) {
      const { operand, address, begin, end } = copy;
      if (operand.isOutput && end > begin) bytesOf(copy).set(native.memory().subarray(address, address + end - begin));
    }
    return made;
  } catch (error) {
    const outputs = operands.filter(({ isOutput }) => isOutput);
    (error as Error).message = (error as Error).message.replace(/out\[(\d)\]/g, (_, i: string) => outputs[+i].name);
    throw error;
  } finally {
    for (const { address } of copies) native.free(address);
  }
}
