"""The author's loop, from saving a file to fetching the changed page: `python -m benchmarks.serving`."""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.builds import page, steps_for
from benchmarks.harness import edit, megabytes, serving, site, timed

LESSON = "lessons/07-weight-decay"


def report(what: str, action: Callable[[int], float], times: int = 5) -> None:
    seconds = []
    for number in range(times):
        time.sleep(1.3)  # an author's pause, out of step with the server's polling
        seconds.append(action(number))
    print(f"{what:52} median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def below_a_slow_block() -> None:
    with site("lessonkit", {"index.md": page(0, steps_for(6))}) as root, serving(root) as (shows, pid):
        source = root / "docs/index.md"
        shows("", "lk-footer")

        def new_claim(number: int) -> float:
            source.write_text(source.read_text() + f"\n[Claim {number}]`{{check}} loss < {number + 10}`\n")
            return shows("", f"{number + 1} claim{'s' * bool(number)} checked")

        def late_block(number: int) -> float:
            edit(source, "print(", f"print('edit', {number} + 1000, end='')\nprint(")
            return shows("", f"edit {number + 1000}")

        report("a new claim below 6 s of training", new_claim)
        report("an edit to the block below it", late_block)
        before = megabytes(pid)
        for number in range(5, 65):
            late_block(number)
        print(f"{'memory of all processes, then 60 edits later':52} {before:.0f} MB, {megabytes(pid):.0f} MB")


def the_course() -> None:
    check = [str(Path(sys.executable).with_name("lessonkit")), "check"]
    timed(Path.cwd(), *check)
    report("the course: a warm lessonkit check", lambda _: timed(Path.cwd(), *check))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ("docs", "lessonkit", "tools"):
            shutil.copytree(name, root / name)
        for name in ("mkdocs.yml", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(name, root)
        with serving(root) as (shows, _):
            print(f"{'the course: first page served, with no cache':52} {shows(f'{LESSON}/', 'still running'):.2f} s")
        shutil.copytree(".cache", root / ".cache", dirs_exist_ok=True)
        with serving(root) as (shows, _):
            shows(f"{LESSON}/", "lk-footer")

            def prose(number: int) -> float:
                edit(root / f"docs/{LESSON}.md", "\n## ", f"\nEdit number {number}.\n\n## ")
                return shows(f"{LESSON}/", f"Edit number {number}.")

            report("the course: a prose edit", prose)


if __name__ == "__main__":
    below_a_slow_block()
    the_course()
