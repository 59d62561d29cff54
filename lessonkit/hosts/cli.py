"""`lessonkit check`, which gives the verdict of a build without the site, and `lessonkit runtime`."""

import argparse
import io
import logging
import os
import sys
import tempfile
import time
from pathlib import Path

from mkdocs.config import load_config
from mkdocs.exceptions import MkDocsException
from mkdocs.structure.files import File, get_files

from lessonkit.hosts import zensical
from lessonkit.hosts.config import enable_extensions, own_settings
from lessonkit.hosts.neighbours import edits_of
from lessonkit.hosts.plugin import LessonkitPlugin
from lessonkit.hosts.project import Project, lesson_files
from lessonkit.hosts.retyping import retype
from lessonkit.judge.report import failure_reports, summary
from lessonkit.model import Verdict
from lessonkit.runtime.assemble import fetch
from lessonkit.runtime.npm import CannotFetch

WITHOUT_A_SITE = """
site_name: files
plugins: [lessonkit]
markdown_extensions: [admonition, footnotes, pymdownx.details]
"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="lessonkit")
    commands = parser.add_subparsers(required=True, dest="command")
    check = commands.add_parser("check", help="run pages and check their claims")
    runtime = commands.add_parser("runtime", help="fetch Python for the browser")
    check.add_argument("pages", nargs="*", metavar="PAGE", help="files or folders to check (default: every page)")
    for command in (check, runtime):
        command.add_argument("-f", "--config-file", default=None, help="the site's mkdocs.yml or zensical.toml")
    check.add_argument("--fresh", action="store_true", help="ignore the cache")
    check.add_argument("--update", action="store_true", help="retype false numbers in their files")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mkdocs.plugins.lessonkit").setLevel(logging.INFO)
    try:
        with tempfile.TemporaryDirectory() as no_docs:
            needs_no_site = arguments.command == "runtime" or arguments.pages
            project = _project(arguments.config_file, no_docs if needs_no_site else None)
            if arguments.command == "runtime":
                return _runtime(project)
            return _check(arguments.pages, project, arguments.fresh, arguments.update)
    except (MkDocsException, CannotFetch) as error:
        print(f"lessonkit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _project(file: str | None, no_docs: str | None) -> Project:
    file = file or next(filter(os.path.exists, ["mkdocs.yml", "mkdocs.yaml", "zensical.toml"]), None)
    if file and file.endswith(".toml"):
        config = zensical.read_config(file)
    elif file or not no_docs:
        config = load_config(file)
    else:
        config = load_config(io.StringIO(WITHOUT_A_SITE), config_file_path="mkdocs.yml", docs_dir=no_docs)
    if "lessonkit" in config.plugins and isinstance(plugin := config.plugins["lessonkit"], LessonkitPlugin):
        config.plugins.on_startup(command="build", dirty=False)
        config.plugins.on_config(config)
        return plugin.build.project
    if "lessonkit" not in config.markdown_extensions:
        raise MkDocsException(f"{file} does not list lessonkit under plugins or markdown_extensions")
    enable_extensions(own := own_settings(config.mdx_configs.get("lessonkit", {})), config)
    return Project(own, config)


def _runtime(project: Project) -> int:
    folder = project.settings.root / project.own.runtime_dir
    print(f"Python for the browser {'has been put' if fetch(folder) else 'is up to date'} in {os.path.relpath(folder)}")
    return 0


def _check(names: list[str], project: Project, fresh: bool, update: bool) -> int:
    began, config = time.monotonic(), project.config
    edit = edits_of(["include-markdown", "macros"], config, shields=project.own.defaults != "markdown-exec")

    def check() -> list[Verdict]:
        return project.check(project.with_sources([project.read(file, edit) for file in chosen]))

    project.cache.fresh = fresh
    files = lesson_files(get_files(config))
    chosen = (
        {file.src_uri: file for name in names for file in _named(name, files, project)}.values() if names else files
    )
    verdicts = check()
    if update:
        changes = [line for each in verdicts for line in retype(each, project.settings.root)]
        print(*changes or ["There is no number to retype."], sep="\n")
        project.cache.fresh = False
        verdicts = check() if changes else verdicts
    reports = failure_reports(verdicts)
    print(*reports, summary(verdicts, time.monotonic() - began), sep="\n")
    return 1 if reports else 0


def _named(name: str, files: list[File], project: Project) -> list[File]:
    """A name may start from the working directory, the project's root or `docs/`. It need not be in the site."""
    for base in (Path.cwd(), project.settings.root, project.docs_dir):
        path = (base / name).resolve()
        if found := [file for file in files if (project.docs_dir / file.src_uri).resolve().is_relative_to(path)]:
            return found
    if Path(name).is_file() and Path(name).suffix in (".md", ".markdown", ".ipynb"):
        return [project.file_at(Path(name).resolve())]
    raise MkDocsException(f"{name} is not a page of this site, nor a Markdown file or a notebook")
