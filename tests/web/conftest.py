import json
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import chromium

# The page times a plain loop as it opens, which is slow while other tests share the cores.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def cases():
    """As text, which keeps the sign of a zero."""
    paths = sorted((Path(__file__).parents[1] / "cases").glob("*.json"))
    listed = [case for path in paths for case in json.loads(path.read_text())]
    assert len(listed) > 100
    return json.dumps(listed)


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A user's folder, in which npm has installed the packed package."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "package.json").write_text('{"type": "module"}')
    subprocess.run(["npm", "pack", chromium.SITE / "package"], cwd=folder, check=True)
    subprocess.run(["npm", "install", "--offline", *folder.glob("*.tgz")], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def url():
    with chromium.serving() as address:
        yield address


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright):
    return chromium.launch(playwright)


@pytest.fixture
def page(browser, url):
    with browser.new_page() as opened:
        errors = []
        opened.on("pageerror", lambda error: errors.append(error))
        opened.route(
            "**/cases.js", lambda route: route.fulfill(path=Path(__file__).with_name("cases.js"))
        )
        opened.goto(url)
        yield opened
        assert not errors
