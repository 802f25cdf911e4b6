// A Request encodes one call's arguments as doubles in the WebAssembly module's memory, where
// web/reader.h decodes them. It starts with a table that has an entry for each parameter: the
// position at which the argument's numbers start, or 0 if the argument was left out.

import { respell } from "./messages.js";
import * as native from "./native.js";
import { copyIn, copyOut, freeCopies } from "./staging.js";
import type { Copy } from "./staging.js";

/**
 * How many numbers all the open requests may take together. That is ample, since even a tensor with
 * 64 axes, the most allowed, takes only 133 numbers for its address, type, shape and strides.
 */
const CAPACITY = 4096;
const FIRST = native.malloc(8 * CAPACITY) / 8;

/**
 * The first free position in `native.numbers`. Requests form a stack, because reading one call's
 * options may run a getter of the caller's, which may call argpeak again.
 */
let top = FIRST;

export class Request {
  /**
   * The call's tensors that lie outside the module's memory, which perform() must copy in or out.
   */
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

  /** Appends a number to the request, and returns its index in `native.numbers`. */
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

  /**
   * Copies the input tensors into the module, runs the operation, and copies outputs back. The
   * copying waits until all the arguments are written, because it allocates. An allocation may grow
   * the module's memory, which would detach any unread argument that is a view of that memory.
   */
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

  /** Frees the request's numbers and its copies of tensors. Call this even if the call threw. */
  close(): void {
    top = this.start;
    freeCopies(this.copies);
  }
}
