// What Emscripten makes of binding.cc.

export interface Wasm {
  /** Both are replaced whenever the memory grows. */
  readonly HEAPU8: Uint8Array;
  readonly HEAPF64: Float64Array;
  /** What argpeak_fetch reads, and the names that it has decoded. */
  request: Record<string, readonly number[] | undefined>;
  names: Record<number, string>;
  UTF8ToString(address: number): string;
  _malloc(bytes: number): number;
  _free(address: number): void;
  _argpeak_numbers(): number;
  _argpeak_text(): number;
  _argpeak_perform(command: number): number;
}

export default function instantiate(): Promise<Wasm>;
