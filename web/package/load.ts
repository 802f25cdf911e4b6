// Finds argpeak.wasm, compiles it and starts it, in a page, a worker or Node.

import start from "./argpeak.js";
import type { Wasm } from "./argpeak.js";

async function readFile(url: URL): Promise<Uint8Array> {
  // The name is in a variable so that a bundler that builds for browsers does not try to resolve
  // "node:fs/promises", which exists only in Node.
  const fileSystem = "node:fs/promises";
  return (await import(/* webpackIgnore: true */ /* @vite-ignore */ fileSystem)).readFile(url);
}

async function compile(url: URL): Promise<WebAssembly.Module> {
  // Node's fetch() cannot read file: URLs. Node is recognised by having no global `location`.
  if (url.protocol === "file:" && !("location" in globalThis)) return WebAssembly.compile(await readFile(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  // compileStreaming() compiles during the download, but refuses any other Content-Type than this.
  // Some servers do not send it for .wasm files, and the file is then downloaded whole first.
  if (response.headers.get("Content-Type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}

export async function load(): Promise<Wasm> {
  // Keep this expression as it is. Bundlers look for `new URL("...", import.meta.url)` to learn
  // that they must copy argpeak.wasm into their output.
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
