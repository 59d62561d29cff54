"""The playground in Chromium, its first load and its epochs a second: `python -m benchmarks.playground`.

Needs the built site, in `site/` or LESSONKIT_SITE. One epoch here trains and scores both networks. Other work on
the machine lowers the rate by the clock, so the rate for each CPU-second of the busiest thread is given too.
"""

import gzip
import io
import statistics
import threading
import time
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from tests.browser.driving import SITE, Handler, chromium, serving

SECONDS = 5
TARGET = "?v=1&size=250&depth=2&width=8&batch=10&epochs=10000"
CASES = {
    "2-8-8-1, 250 points, batches of 10, SGD": f"{TARGET}&optimiser=sgd&lr=0.03",
    "2-8-8-1, 250 points, batches of 10, Adam": TARGET,
    "the opening preset, 2-32-32-32-1": "?v=1&flips=15&b.decay=0.01&epochs=10000",
}
MEASURE = """async (seconds) => {
  const root = document.getElementById("pg");
  const [epoch, began] = [root.dataset.epoch, performance.now()];
  let pictures = 0;
  new MutationObserver(() => pictures++).observe(root, { attributeFilter: ["data-epoch"] });
  await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  const elapsed = (performance.now() - began) / 1000;
  return [(root.dataset.epoch - epoch) / elapsed, pictures / elapsed, elapsed];
}"""


LINE_SPEED, LATENCY = 10e6 / 8, 0.02  # bytes a second, and seconds before each answer
MILESTONES = """() => addEventListener("DOMContentLoaded", () => {
  const root = document.getElementById("pg");
  window.times = {};
  new MutationObserver(() => {
    if (root.dataset.epoch > 0) times.moving ??= performance.now() / 1000;
    if (root.dataset.epoch && !root.querySelector(".pg-toolbar :disabled:is(button)"))
      times.live ??= performance.now() / 1000;
  }).observe(root, { attributes: true });
})"""


@cache
def compressed(path: Path) -> bytes:
    return gzip.compress(path.read_bytes(), 6)


class SlowLine(Handler):
    """A host that compresses, behind one line that all its connections share."""

    protocol_version = "HTTP/1.1"
    line, free_at, sent = threading.Lock(), 0.0, 0

    def send_head(self) -> Any:
        path = Path(self.translate_path(self.path))
        body = compressed(path := path / "index.html" if path.is_dir() else path)
        time.sleep(LATENCY)
        self.send_response(200)
        for header in {"Type": self.guess_type(path), "Encoding": "gzip", "Length": str(len(body))}.items():
            self.send_header(f"Content-{header[0]}", header[1])
        self.end_headers()
        return io.BytesIO(body)

    def copyfile(self, source: Any, destination: Any) -> None:
        while chunk := source.read(16384):
            with SlowLine.line:
                SlowLine.free_at = due = max(SlowLine.free_at, time.monotonic() - 0.002) + len(chunk) / LINE_SPEED
                SlowLine.sent += len(chunk)
            time.sleep(max(due - time.monotonic(), 0))
            destination.write(chunk)


def first_load(browser: Any) -> None:
    """Seconds from asking for the page, with nothing in the browser's cache. The first visit only warms the host."""
    visits = []
    with serving(SITE, handler=SlowLine) as url:
        for _ in range(4):
            page, SlowLine.sent = browser.new_page(), 0
            page.add_init_script(f"({MILESTONES})()")
            page.goto(f"{url}playground/")
            page.wait_for_function("window.times?.live", timeout=120_000)
            visits.append(page.evaluate("times"))
            page.close()
    moving, live = (statistics.median(visit[name] for visit in visits[1:]) for name in ("moving", "live"))
    print(f"At 10 Mbit/s: moving after {moving:.2f} s, and live after {live:.1f} s and {SlowLine.sent / 1e6:.2f} MB")


def thread_seconds() -> Counter:
    threads = [thread for child in psutil.Process().children(recursive=True) for thread in child.threads()]
    return Counter({thread.id: thread.user_time + thread.system_time for thread in threads})


def main() -> None:
    with serving(SITE) as url, chromium() as browser:
        first_load(browser)
        for name, query in CASES.items():
            page = browser.new_page(viewport={"width": 1366, "height": 1000})
            page.goto(f"{url}playground/{query}")
            page.wait_for_function("document.getElementById('pg').dataset.epoch > 100", timeout=120_000)
            before = thread_seconds()
            epochs, pictures, elapsed = page.evaluate(MEASURE, SECONDS)
            busy = max((thread_seconds() - before).values()) / elapsed
            print(f"{name}: {epochs:.0f} epochs and {pictures:.0f} redraws a second; {epochs / busy:.0f} a CPU-second")
            page.close()


if __name__ == "__main__":
    main()
