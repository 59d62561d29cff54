"""Small sites on disk, built by the real commands."""

import html
import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parent.parent
CONFIG = """\
site_name: test
theme: {name: material, font: false}
markdown_extensions: [admonition, attr_list, footnotes, md_in_html, pymdownx.details, pymdownx.snippets]
plugins: [%s]
"""
COUNT = "import os; print('%s', file=open(os.environ['RUN_LOG'], 'a'), flush=True)"
READ_IN_C = "import ctypes, os; read = lambda p: int(os.read(ctypes.CDLL(None).open(os.fsencode(p), 0), 9))"

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux")


def block(code, options="", language="python"):
    return f'```{language} exec="on" {options}\n{code}\n```\n\n'


def counted(name, code=""):
    """A block that leaves its name in the run log each time that it really runs."""
    return block(f"{COUNT % name}\n{code}")


def notebook(*cells, **settings):
    """A cell is its Markdown, or a tuple of its code and then any tags and stored outputs."""

    def cell(source):
        if isinstance(source, str):
            return {"cell_type": "markdown", "metadata": {}, "source": source}
        tags, outputs = ([part for part in source[1:] if isinstance(part, kind)] for kind in (str, dict))
        return {"cell_type": "code", "metadata": {"tags": tags}, "source": source[0], "outputs": outputs}

    return json.dumps({"nbformat": 4, "metadata": {"lessonkit": settings}, "cells": list(map(cell, cells))}, indent=1)


def visible(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", re.search(r"<article.*</article>", markup, re.S)[0]))


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


@dataclass
class Result:
    status: int
    log: str
    ran: list[str]

    def failures(self, page):
        """Each report on the page, by its line."""
        pattern = rf"docs/{re.escape(page)}\.md:(\d+): (.*(?:\n {{4,}}.*)*)"
        found = {}
        for line, report in re.findall(pattern, self.log):
            found[int(line)] = found.get(int(line), "") + report
        return found


class Site:
    def __init__(self, folder, start="fork"):
        self.root = folder / "my café"
        self.run_log = folder / "runs"
        self.mark = uuid.uuid4().hex  # inherited by every process that a build starts
        self.env = {k: v for k, v in os.environ.items() if k not in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")}
        self.env |= {"RUN_LOG": str(self.run_log), "LESSONKIT_START": start, "TEST_MARK": self.mark}
        self.env |= {"NO_MKDOCS_2_WARNING": "1", "NO_COLOR": "1", "COLUMNS": "500"}
        self.plugins("lessonkit")
        self.page("# Home")

    def plugins(self, plugins):
        self.write("mkdocs.yml", CONFIG % plugins)

    def write(self, name, content, keep_time=False):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.stat() if keep_time else None
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if before:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def page(self, text, name="index"):
        self.write(f"docs/{name}.md", text)

    def start(self, *command, env=None, python=(sys.executable,), **options):
        program = ["-m", "mkdocs"]
        if command[0] in ("check", "runtime"):
            program = ["-c", "from lessonkit.hosts.cli import main; exit(main())"]
        elif command[0] == "zensical":
            program = ["-m"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "cwd": self.root, "text": True} | options
        return subprocess.Popen([*python, "-P", *program, *command], env=self.env | (env or {}), **options)

    def run(self, *command, **options):
        self.ran()
        with self.start(*command, **options) as process:
            try:
                log = process.communicate(timeout=240)[0]
            finally:
                process.kill()
        return Result(process.returncode, log, self.ran())

    def build(self, *arguments, **options):
        result = self.run("build", *arguments, **options)
        assert result.status == 0, result.log
        return result

    def ran(self):
        """What has run since the last time of asking."""
        names = self.run_log.read_text().split() if self.run_log.exists() else []
        self.run_log.write_text("")
        return sorted(names)

    def html(self, page=""):
        return re.search(r"<article.*</article>", (self.root / "site" / page / "index.html").read_text("utf-8"), re.S)[
            0
        ]

    def text(self, page=""):
        return visible(self.html(page))

    def published(self):
        site = self.root / "site"
        return {p.relative_to(site): p.read_bytes() for p in site.rglob("*") if p.is_file() and p.suffix != ".gz"}

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TEST_MARK") == self.mark:
                    found.append(process)
        return found

    @contextmanager
    def serving(self, *arguments):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        log = self.root.parent / "serve.log"
        with log.open("w") as output, self.start("serve", "-a", address, *arguments, stdout=output) as process:
            try:
                until(lambda: "Serving on" in log.read_text() or process.poll() is not None)
                assert process.poll() is None, log.read_text()
                yield Server(f"http://{address}/", log, process)
            finally:
                process.kill()


@dataclass
class Server:
    url: str
    log: Path
    process: subprocess.Popen

    def html(self, page=""):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(urllib.error.HTTPError), opener.open(self.url + page, timeout=60) as response:
            return response.read().decode()
        return "<article></article>"

    def text(self, page=""):
        return visible(self.html(page))

    def shows(self, wanted, page=""):
        try:
            return until(lambda: wanted in (text := self.text(page)) and "still running" not in text and text)
        except AssertionError:
            raise AssertionError(f"{wanted!r} is not in {self.text(page)!r}\n{self.log.read_text()[-3000:]}") from None

    def builds(self):
        return self.log.read_text().count("Building documentation...")
