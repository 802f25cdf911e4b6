// One call's arguments, as numbers in the module's memory. reader.h reads them.

import { respell } from "./messages.js";
import * as native from "./native.js";
import { copyIn, copyOut, freeCopies } from "./staging.js";
import type { Copy } from "./staging.js";

/** A tensor of the highest rank takes 133 numbers. */
const CAPACITY = 4096;
const FIRST = native.malloc(8 * CAPACITY) / 8;

/** Requests are stacked, because a getter among one call's arguments may make another call. */
let top = FIRST;

export class Request {
  /** The tensors that lie outside the module's memory. */
  readonly copies: Copy[] = [];
  private readonly start = top;

  /** `outNames` are the keys that `out` must have, if the call gives two results. */
  constructor(readonly outNames?: readonly string[]) {}

  /** Makes room for the table that says where each argument starts. */
  open(parameters: number): void {
    for (let i = 0; i < parameters; ++i) this.put(0);
  }

  has(parameter: number): boolean {
    return native.numbers[this.start + parameter] !== 0;
  }

  /** The numbers that are put from now on belong to this parameter. */
  begin(parameter: number): void {
    native.numbers[this.start + parameter] = top - this.start;
  }

  /** Returns the number's place in `native.numbers`. */
  put(number: number): number {
    if (top === FIRST + CAPACITY) throw new RangeError("too many calls are nested in each other's arguments");
    native.numbers[top] = number;
    return top++;
  }

  putList(list: readonly number[], factor = 1): void {
    const { length } = list;
    this.put(length);
    for (let i = 0; i < length; ++i) this.put(list[i] * factor);
  }

  /** Tensors are copied only now, since an allocation may empty the arrays that view the module. */
  perform(operation: number, needHandles: boolean): native.Result[] {
    copyIn(this.copies);
    try {
      const results = native.perform(operation, this.start, needHandles);
      copyOut(this.copies);
      return results;
    } catch (error) {
      const { constructor, message } = error as Error;
      throw new (constructor as ErrorConstructor)(respell(message, this.outNames));
    }
  }

  /** Must end every request, refused or not. */
  close(): void {
    top = this.start;
    freeCopies(this.copies);
  }
}
