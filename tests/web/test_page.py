"""The page, from a file to the result."""

import re

import pytest
from playwright.sync_api import expect

import chromium

NAME = "<b>two & dots.svg"
PICTURE = b"""<svg xmlns="http://www.w3.org/2000/svg" width="8" height="4">
<rect width="8" height="4"/>
<rect x="1" y="2" width="1" height="1" fill="rgb(200, 100, 50)"/>
<rect x="6" y="0" width="1" height="1" fill="rgb(1, 250, 3)"/></svg>"""


def pixels(page, canvas):
    return page.eval_on_selector(
        canvas, "(c) => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
    )


def choose(page, name, contents):
    expect(page.locator("#time")).to_contain_text(" ms")
    page.set_input_files("#file", {"name": name, "mimeType": "image/svg+xml", "buffer": contents})


@pytest.mark.parametrize(("device", "label"), [("cpu", "WebAssembly"), ("gl", "SwiftShader")])
def test_from_a_file_to_the_result(page, device, label):
    choose(page, NAME, PICTURE)
    expect(page.locator("#original-caption")).to_contain_text(NAME)
    page.fill("#window", "4")
    page.select_option("#device", device)
    expect(page.locator("#time")).to_contain_text(label)
    assert pixels(page, "#pooled") == [200, 100, 50, 255, 1, 250, 3, 255]
    reds = pixels(page, "#original")[::4]
    assert [place for place, red in enumerate(reds) if red == 255] == [6, 17]


def test_peaks_are_ringed_after_a_busy_state(page):
    choose(page, NAME, PICTURE)
    expect(page.locator("#ringed-caption")).to_contain_text("1 peak,")
    while_busy = page.evaluate("""() => {
      document.getElementById("window").value = 2;
      document.getElementById("settings").dispatchEvent(new Event("change"));
      return [document.querySelector("main").ariaBusy, document.getElementById("time").textContent];
    }""")
    assert while_busy == ["true", "Working…"]
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#ringed-caption")).to_contain_text("2 peaks, at least 2 pixels")


def test_the_mask_is_drawn_and_timed(page):
    halves = b"""<svg xmlns="http://www.w3.org/2000/svg" width="64" height="16">
    <rect width="32" height="16"/></svg>"""
    choose(page, "halves.svg", halves)
    caption = r"A mask of 64 × 16, .* argpeak took [\d.]+ ms, and a plain loop [\d.]+ ms"  # noqa: RUF001
    expect(page.locator("#mask-caption")).to_have_text(re.compile(caption))
    greens = pixels(page, "#mask")[1::4]
    assert max(greens[:24]) < min(greens[40:64])


def test_a_dropped_file(page):
    expect(page.locator("#time")).to_contain_text(" ms")
    dropped = page.evaluate_handle(
        """(text) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], "dropped.svg", {type: "image/svg+xml"}));
          return transfer;
        }""",
        PICTURE.decode(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator("#original-caption")).to_contain_text("dropped.svg")


def test_bad_input_is_explained(page):
    choose(page, "notes.svg", b"not a picture")
    expect(page.locator("#problem")).to_contain_text("notes.svg is not an image")
    page.fill("#window", "0")
    page.press("#window", "Tab")
    expect(page.locator("#problem")).to_contain_text("window must be a whole number")


def test_without_webgl2(playwright, url):
    with chromium.launch(playwright, ("--disable-gpu", "--disable-software-rasterizer")) as browser:
        page = browser.new_page()
        page.goto(url)
        expect(page.locator("#notice")).to_contain_text("WebGL2 is missing")
        expect(page.locator("#time")).to_contain_text("WebAssembly SIMD")
        assert page.eval_on_selector("option[value=gl]", "(option) => option.disabled")
