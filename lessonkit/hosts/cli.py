"""`lessonkit check`: the verdict of a build, without the site."""

import argparse
import io
import logging
import sys
import tempfile
import time
from pathlib import Path

from mkdocs.config import load_config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import MkDocsException
from mkdocs.structure.files import File, get_files

from lessonkit.hosts.plugin import LessonkitPlugin
from lessonkit.hosts.project import Project, lesson_files
from lessonkit.hosts.retyping import retype
from lessonkit.judge.report import failure_reports, summary

WITHOUT_A_SITE = """
site_name: files
plugins: [lessonkit]
markdown_extensions: [admonition, footnotes, pymdownx.details]
"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="lessonkit")
    check = parser.add_subparsers(required=True).add_parser("check", help="run pages and check their claims")
    check.add_argument("pages", nargs="*", metavar="PAGE", help="files or folders to check (default: every page)")
    check.add_argument("-f", "--config-file", default=None, help="the site's mkdocs.yml")
    check.add_argument("--fresh", action="store_true", help="ignore the cache")
    check.add_argument("--update", action="store_true", help="retype false numbers in their files")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mkdocs.plugins.lessonkit").setLevel(logging.INFO)
    try:
        with tempfile.TemporaryDirectory() as no_docs:
            config = _config(arguments.config_file, no_docs if arguments.pages else None)
            return _check(arguments.pages, config, arguments.fresh, arguments.update)
    except MkDocsException as error:
        print(f"lessonkit: {error.format_message()}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _config(file: str | None, no_docs: str | None) -> MkDocsConfig:
    if file or not no_docs or Path("mkdocs.yml").exists() or Path("mkdocs.yaml").exists():
        return load_config(file)
    return load_config(io.StringIO(WITHOUT_A_SITE), config_file_path="mkdocs.yml", docs_dir=no_docs)


def _check(names: list[str], config: MkDocsConfig, fresh: bool, update: bool) -> int:
    began = time.monotonic()
    if not isinstance(plugin := config.plugins.get("lessonkit"), LessonkitPlugin):
        raise MkDocsException(f"{config.config_file_path} does not list lessonkit under plugins")
    config.plugins.on_startup(command="build", dirty=False)
    config = config.plugins.on_config(config)
    project = plugin.project
    project.cache.fresh = fresh
    files = lesson_files(get_files(config))
    chosen = (
        {file.src_uri: file for name in names for file in _named(name, files, project)}.values() if names else files
    )
    verdicts = project.check(project.with_sources(chosen))
    if update:
        changes = [line for each in verdicts for line in retype(each, project.settings.root / each.page.path)]
        print(*changes or ["There is no number to retype."], sep="\n")
        project.cache.fresh = False
        verdicts = project.check(project.with_sources(chosen)) if changes else verdicts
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
