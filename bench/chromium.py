"""A local server for the built site, and a headless Chromium to open it in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shutil import which
from threading import Thread
from typing import Any

from playwright.sync_api import Browser, Playwright

SITE = Path(__file__).parents[1] / "build" / "web" / "site"
# Without a GPU, WebGL2 needs the software renderer to be allowed.
SOFTWARE_WEBGL = ("--use-angle=swiftshader", "--enable-unsafe-swiftshader")


def camel(name: str) -> str:
    """JavaScript's spelling of a Python name."""
    return re.sub(r"_(.)", lambda letter: letter[1].upper(), name)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any, **__: Any) -> None:
        pass


@contextmanager
def serving(folder: Path = SITE) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def launch(playwright: Playwright, flags: tuple[str, ...] = SOFTWARE_WEBGL) -> Browser:
    return playwright.chromium.launch(executable_path=which("chromium"), args=flags)


def evaluate(browser: Browser, url: str, script: str, argument: object = None) -> Any:
    """Runs the script in a new page of the site, which has loaded nothing yet."""
    with browser.new_page() as page:
        page.goto(f"{url}/package/package.json")
        return page.evaluate(script, argument)
