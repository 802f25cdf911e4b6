"""The installed package finds its WebAssembly file in a page, a worker, Node and a bundle."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect

import chromium
from manual import examples

CALL = "argpeak.argmax(Int8Array.of(1, 9, 3), {indexDtype: 'int8'}).data[0]"
IMPORT = f"""async (address) => {{
  try {{
    const argpeak = await import(address);
    return {CALL};
  }} catch (error) {{
    return error.message;
  }}
}}"""
INSTALLED = "/node_modules/argpeak"


@pytest.fixture(scope="module")
def address(project):
    with chromium.serving(project) as served:
        yield served


@pytest.fixture
def blank(browser, address):
    with browser.new_page() as opened:
        opened.goto(f"{address}/package.json")
        yield opened


def test_the_manuals_page_draws_its_mask(project, address, blank):
    ((_, code),) = examples("html")
    (project / "mask.html").write_text(code)
    blank.goto(f"{address}/mask.html")
    expect(blank.locator("#centre")).to_have_text("The centre has class 2.")
    corners = blank.eval_on_selector(
        "#mask",
        """(canvas) => [[0, 0], [319, 239], [319, 0]].map(
             ([x, y]) => [...canvas.getContext("2d").getImageData(x, y, 1, 1).data])""",
    )
    assert corners == [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]


def test_a_worker(project, blank):
    code = f'import * as argpeak from "{INSTALLED}/index.js"; postMessage({CALL});'
    (project / "worker.js").write_text(code)
    answer = blank.evaluate("""() => new Promise((resolve) => {
      const worker = new Worker("/worker.js", {type: "module"});
      worker.onmessage = worker.onerror = (event) => resolve(event.data ?? event.message);
    })""")
    assert answer == 1


def test_the_file_is_compiled_while_it_streams(blank):
    blank.evaluate("delete WebAssembly.compile")
    assert blank.evaluate(IMPORT, f"{INSTALLED}/index.js") == 1


def test_a_server_need_not_know_the_files_type(project, blank):
    module = (project / INSTALLED[1:] / "argpeak.wasm").read_bytes()
    blank.route("**/*.wasm", lambda route: route.fulfill(body=module, content_type="text/plain"))
    assert blank.evaluate(IMPORT, f"{INSTALLED}/index.js") == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [({"status": 404}, "404"), ({"body": "<!doctype html>", "content_type": "text/html"}, "magic")],
)
def test_a_failed_download_names_the_url(address, blank, answer, cause):
    blank.route("**/*.wasm", lambda route: route.fulfill(**answer))
    message = blank.evaluate(IMPORT, f"{INSTALLED}/index.js")
    assert message.startswith(f"argpeak could not load {address}{INSTALLED}/argpeak.wasm: ")
    assert cause in message


def test_an_esbuild_bundle_needs_the_file_beside_it(project, blank):
    (project / "app.js").write_text('export * from "argpeak";')
    bundle = ["esbuild", "app.js", "--bundle", "--minify", "--format=esm", "--outdir=dist"]
    subprocess.run(bundle, cwd=project, check=True)
    node = ["node", "dist/app.js"]
    missing = subprocess.run(node, cwd=project, capture_output=True, text=True, check=False)
    assert f"could not load {(project / 'dist/argpeak.wasm').as_uri()}" in missing.stderr
    shutil.copy(project / INSTALLED[1:] / "argpeak.wasm", project / "dist")
    subprocess.run(node, cwd=project, check=True)
    assert blank.evaluate(IMPORT, "/dist/app.js") == 1
