// Finds argpeak.wasm, compiles it and starts it, in a page, a worker or Node.

import start from "./argpeak.js";
import type { Wasm } from "./argpeak.js";

async function readFile(url: URL): Promise<Uint8Array> {
  // The name is in a variable, so that a bundler does not look for this module of Node's.
  const fileSystem = "node:fs/promises";
  return (await import(/* webpackIgnore: true */ /* @vite-ignore */ fileSystem)).readFile(url);
}

async function compile(url: URL): Promise<WebAssembly.Module> {
  // Node's fetch does not read files.
  if (url.protocol === "file:" && !("location" in globalThis)) return WebAssembly.compile(await readFile(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  // Compiling during the download is allowed only under this type, which some servers do not know.
  if (response.headers.get("Content-Type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}

export async function load(): Promise<Wasm> {
  // Bundlers recognise exactly this expression, and then copy the file.
  const url = new URL("argpeak.wasm", import.meta.url);
  try {
    const module = await compile(url);
    return await new Promise((resolve, reject) => {
      start({
        instantiateWasm(imports, receive) {
          WebAssembly.instantiate(module, imports).then(receive).catch(reject);
          return {};
        },
      }).then(resolve, reject);
    });
  } catch (cause) {
    throw new Error(`argpeak could not load ${url}: ${(cause as Error).message}`, { cause });
  }
}
