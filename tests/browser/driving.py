"""What the browser tests and the playground's benchmark share: a static host, Chromium, and a few checks."""

import os
import re
import shutil
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from lessonkit.runtime import npm

ROOT = Path(__file__).parents[2]
SITE = Path(os.environ.get("LESSONKIT_SITE") or ROOT / "site").resolve()
EXAMPLES = ".lk-block:not(.lk-exercise) > .lk-try"
SUB_PATH = "/some/course/"
PHONE = {"viewport": {"width": 375, "height": 720}, "has_touch": True}
SMALL_PHONE = PHONE | {"viewport": {"width": 375, "height": 667}}
UNVEIL = """() => {
  for (const skip of document.querySelectorAll(".lk-verdict button")) skip.click();
  for (const details of document.querySelectorAll("article details:not(.lk-answer)")) details.open = true;
}"""
NUMBER = re.compile(r"[-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?")

expect.set_options(timeout=60_000)  # Python takes a while to start on a busy machine


def pages(containing=""):
    """The address, from the site's root, of each page of the built course whose HTML has this text."""
    found = [path for path in sorted(SITE.rglob("index.html")) if containing in path.read_text("utf-8")]
    return [path.relative_to(SITE).as_posix().removesuffix("index.html") for path in found]


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path.removeprefix(SUB_PATH) if path.startswith(SUB_PATH) else "/not-the-site")

    def handle(self):
        with suppress(ConnectionError):  # the page was closed
            super().handle()

    def send_error(self, code, *arguments):
        page = Path(self.directory, "404.html")
        if code != 404 or not page.exists():
            return super().send_error(code, *arguments)
        self.send_response(404)  # as a static host does
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(page.read_bytes() if self.command == "GET" else b"")

    def copyfile(self, source, destination):
        """A test can have the connection lost, or fall silent, part of the way through a file."""
        fault = self.server.faults.get(Path(self.path).suffix)
        destination.write(source.read(100_000 if fault else -1))
        while fault == "stall" and self.server.faults:
            time.sleep(0.1)

    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")  # as a CDN does
        self.send_header("Cache-Control", "no-store")  # tests rebuild a site within the same second
        super().end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder, faults=None, handler=Handler):
    """Serve a folder on loopback, under a sub-path and nowhere else, and yield its address.

    While `faults` gives "cut" or "stall" for a suffix, such files do not arrive whole.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        server.faults = {} if faults is None else faults
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


@contextmanager
def chromium():
    """The browser in LESSONKIT_CHROMIUM, or on PATH, or else Playwright's own. It can resolve no outside name."""
    names = [os.environ.get("LESSONKIT_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=path, args=[offline])
        yield browser
        browser.close()


@cache
def _axe():
    with tempfile.TemporaryDirectory() as folder:
        npm.unpack(["axe-core"], Path(folder))
        return Path(folder, "axe-core/axe.min.js").read_text("utf-8")


def serious_findings(page, rules=None):
    """What axe-core finds serious or critical, by all of its rules or by those named."""
    page.evaluate(_axe())
    options = {"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {})
    violations = page.evaluate("async (options) => (await axe.run(options)).violations", options)
    return [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:5]
    ]


def swipe(page, x, y, across, down):
    """Draw a finger over the screen, which scrolls unless the page claims it."""
    screen = page.context.new_cdp_session(page)
    for step in range(11):
        finger = {"x": x + across * step / 10, "y": y + down * step / 10}
        screen.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [finger]}
        )
    page.wait_for_timeout(200)  # at rest, so that the page is not flung
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def sideways_scroll(page):
    return page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")


def assert_same_output(actual, expected):
    """The same words, and the same numbers within 2% or one unit of a last decimal. Rounding noise counts as zero."""
    both = f"\n--- browser\n{actual}\n--- page\n{expected}"
    words = ["".join(NUMBER.sub("#", text).split()) for text in (actual, expected)]
    assert words[0] == words[1], both
    for found, wanted in zip(NUMBER.findall(actual), NUMBER.findall(expected), strict=True):
        decimals = 0 if "e" in wanted else len(wanted.partition(".")[2])
        slack = 1.01 * 10**-decimals if decimals else 0
        assert float(found) == pytest.approx(float(wanted), rel=0.02, abs=max(slack, 1e-7)), both


class Example:
    """One "Try it" block or exercise, as a reader uses it."""

    def __init__(self, page, index=0, within=None):
        self.page = page
        self.root = within.locator(".lk-try") if within else page.locator(EXAMPLES).nth(index)
        self.status = self.root.get_by_role("status")
        self.output = self.root.locator(".lk-try-output")
        self.problem = self.root.get_by_role("alert")
        self.editor = self.root.get_by_role("textbox", name="Python code")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def open(self):
        self.button("Try it").click()
        expect(self.editor).to_be_focused()
        return self

    def write(self, code):
        self.editor.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code)

    def run(self, code=None):
        if code:
            self.write(code)
        self.button("Run").click()
        return self.result()

    def check(self, code=None):
        """An exercise's feedback."""
        if code:
            self.write(code)
        self.button("Check").click()
        expect(self.problem).not_to_be_empty()
        return self.problem.text_content()

    def result(self):
        expect(self.button("Stop")).to_be_disabled()
        return self.output.text_content()
