// Builds the package's public functions, such as max() and topk(). The WebAssembly module describes
// each operation's arguments when it loads. From that description, operation() makes a function
// that encodes its arguments as numbers (a Request), runs the operation, and wraps the results.

import { checkChoice, refuse } from "./checks.js";
import * as native from "./native.js";
import { Request } from "./request.js";
import { SPELLINGS } from "./spelling.js";
import type { Spelling } from "./spelling.js";
import { DeviceArray, tensorsOf } from "./tensors.js";

export interface ResultForm {
  /**
   * For an operation with two results, their keys in the returned object, such as ["values",
   * "indices"].
   */
  pair?: readonly string[];
  /**
   * The option that turns the second result on, such as "returnIndices". If this is absent, an
   * operation with a `pair` always returns both results.
   */
  pairOption?: string;
  /**
   * Whether the results always stay in the module, as DeviceArrays. By default they do so only if
   * the first argument is a DeviceArray, and are otherwise copied into typed arrays.
   */
  keepsResults?: boolean;
}

interface Argument extends native.Parameter {
  /** The argument's position in the module's list for the operation (bind() in operations.cc). */
  place: number;
  write: Spelling;
}

type Options = Record<string, unknown>;
const NO_OPTIONS: Options = {};

function argumentOf(parameter: native.Parameter, place: number): Argument {
  const { name, role, spelling, choices, takesNull } = parameter;
  const write = SPELLINGS[spelling];
  if (write === undefined) throw new Error(`the C++ type of ${name} needs a spelling in describer.h and spelling.ts`);
  return { name, role, spelling, choices, takesNull, place, write };
}

function write(request: Request, argument: Argument, value: unknown): void {
  if (argument.role === "option" && (value === undefined || (value === null && argument.takesNull))) return;
  request.begin(argument.place);
  argument.write(request, argument.name, value, argument.choices);
}

/**
 * Returns the JavaScript function for an operation. `name` must be in the table kOperations in
 * web/operations.cc.
 */
export function operation<Signature>(name: string, { pair, pairOption, keepsResults }: ResultForm = {}): Signature {
  const number = Object.keys(native.DESCRIPTION.operations).indexOf(name);
  const all = native.DESCRIPTION.operations[name].map(argumentOf);
  const positional = all.filter(({ role }) => role === "positional");
  const named = all.filter(({ role }) => role !== "positional");
  const required = named.filter(({ role }) => role === "required");
  const byName = new Map(named.map((argument) => [argument.name, argument]));

  /**
   * Writes the caller's options into the request. It loops over the keys that were given, rather
   * than over all that exist, so that options which are left out cost no time.
   */
  function writeOptions(request: Request, options: Options): void {
    for (const key in options) {
      // checkChoice throws for an unknown key. Ignoring a misspelt option would silently give
      // another answer than the caller meant.
      const argument = byName.get(key) ?? named[checkChoice("an option", key, [...byName.keys()])];
      write(request, argument, options[key]);
    }
    // for...in skips the getters of a class, so unless `options` is a plain object, each option
    // that is still unwritten is read by name. Required options always are, so that a missing one
    // throws.
    for (const argument of options.constructor === Object ? required : named) {
      if (!request.has(argument.place)) write(request, argument, options[argument.name]);
    }
  }

  function call(...given: unknown[]): unknown {
    const last = named.length === 0 ? undefined : given[positional.length];
    const options = last === undefined ? NO_OPTIONS : (last as Options);
    if (typeof options !== "object" || options === null || Array.isArray(options)) refuse("options", options, "an object");
    const names = pairOption === undefined || options[pairOption] ? pair : undefined;
    const needHandles = keepsResults ?? given[0] instanceof DeviceArray;
    const request = new Request(names);
    let results: native.Result[];
    try {
      request.open(all.length);
      writeOptions(request, options);
      for (let i = 0; i < positional.length; ++i) write(request, positional[i], given[i]);
      results = request.perform(number, needHandles);
    } finally {
      request.close();
    }
    if (results.length === 0) return options.out;
    const tensors = needHandles ? results.map((result) => new DeviceArray(result)) : tensorsOf(results);
    if (names === undefined) return tensors[0];
    const both: Options = {};
    both[names[0]] = tensors[0];
    both[names[1]] = tensors[1];
    return both;
  }

  return Object.defineProperty(call, "name", { value: name }) as Signature;
}
