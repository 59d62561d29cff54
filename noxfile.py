"""Every task of the project. The sessions share one environment, because PyTorch is large."""

import hashlib
import os
import re
import shutil
import sys
from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "tests", "build"]
nox.options.default_venv_backend = "none"

CPU_TORCH = "https://download.pytorch.org/whl/cpu"
IN_PARALLEL = ["-n", "auto", "--dist", "loadfile"]
RESEEDS = [{"LESSONKIT_SEED": seed} for seed in "123"] + [{"ATEN_CPU_CAPABILITY": "avx2", "MKL_CBWR": "COMPATIBLE"}]


def run(session: nox.Session, program: str, *arguments: str, extras: str = "course,dev", **variables: str) -> None:
    """Run a program of a shared environment, after installing that if it is missing or out of date."""
    environment = Path(".nox", extras.partition(",")[0]).resolve()
    programs = environment / ("Scripts" if sys.platform == "win32" else "bin")
    suffix = ".exe" if sys.platform == "win32" else ""
    recipe = b"".join(Path(name).read_bytes() for name in ("pyproject.toml", "constraints.txt")) + bytes(environment)
    stamp = environment / f"installed-{hashlib.sha256(recipe + sys.version.encode()).hexdigest()[:16]}"
    if not stamp.exists():
        session.run(sys.executable, "-m", "venv", "--clear", str(environment), external=True)
        install(session, str(programs / f"python{suffix}"), extras)
        stamp.touch()
    variables |= {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "NO_MKDOCS_2_WARNING": "1"}
    variables["NOX_CURRENT_SESSION"] = ""  # or a page that reads every variable would run again in each session
    session.run(str(programs / f"{program}{suffix}"), *arguments, env=variables, external=True)


def install(session: nox.Session, python: str, extras: str) -> None:
    """On Linux, PyPI's PyTorch brings gigabytes of CUDA. So take the CPU build, unless pip has its own sources."""
    pip = [python, "-m", "pip", "install", "--quiet", "-c", "constraints.txt"]
    settings = str(session.run(python, "-m", "pip", "config", "list", silent=True, external=True))
    if sys.platform == "linux" and "course" in extras and not re.search("index|find-links", settings):
        session.run(*pip, "--no-deps", "--index-url", CPU_TORCH, "torch", external=True)
    session.run(*pip, "-e", f".[{extras}]", external=True)


def fetch_runtime(session: nox.Session) -> None:
    run(session, "lessonkit", "runtime")
    run(session, "python", "-m", "tools.font")


def build_site(session: nox.Session, *arguments: str) -> None:
    fetch_runtime(session)
    run(session, "mkdocs", "build", "--strict", *arguments)


@nox.session
def serve(session: nox.Session) -> None:
    """Serve the course, and update it at each save."""
    fetch_runtime(session)
    run(session, "mkdocs", "serve", *session.posargs)


@nox.session
def build(session: nox.Session) -> None:
    """Run the lessons, check their claims and the README's, and write site/."""
    build_site(session, *session.posargs)
    run(session, "lessonkit", "check", "README.md")


@nox.session
def zensical(session: nox.Session) -> None:
    """Build the course with Zensical too, in site-zensical/."""
    fetch_runtime(session)
    run(session, "zensical", "build", "-f", "mkdocs-zensical.yml", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Test lessonkit."""
    run(session, "pytest", *IN_PARALLEL, *session.posargs)


@nox.session
def engine(session: nox.Session) -> None:
    """Test all but lessonkit.ml, in a small environment without PyTorch."""
    folders = ["tests/engine", "tests/worker", "tests/site", "tests/test_cli.py", "tests/test_layout.py"]
    run(session, "pytest", *IN_PARALLEL, *folders, *session.posargs, extras="test")


@nox.session
def neighbours(session: nox.Session) -> None:
    """Test with real other plugins, chart libraries and Zensical, in an environment without PyTorch."""
    run(session, "pytest", "-m", "neighbours", "-n", "auto", "tests/neighbours", *session.posargs, extras="neighbours")


@nox.session
def lint(session: nox.Session) -> None:
    """Check the style of all the code."""
    run(session, "ruff", "check")
    run(session, "ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's type annotations."""
    run(session, "mypy")


@nox.session
def browser(session: nox.Session) -> None:
    """Build the course, then drive it in Chromium and run its notebooks in a Jupyter kernel."""
    build_site(session)
    run(session, "pytest", "-m", "browser", "-n", "2", *session.posargs, OMP_NUM_THREADS="1")


@nox.session
def reseed(session: nox.Session) -> None:
    """Check every claim afresh under three other seeds, and with other CPU kernels."""
    for variables in RESEEDS:
        session.log(" ".join(f"{name}={value}" for name, value in variables.items()))
        run(session, "lessonkit", "check", "--fresh", *session.posargs, **variables)


@nox.session
def notebooks(session: nox.Session) -> None:
    """Open the lessons in JupyterLab, in notebooks/. One that is there already is yours, and is left alone."""
    build_site(session)
    for built in Path("site").rglob("*.ipynb"):
        if not (copy := Path("notebooks", *built.parts[1:])).exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(built, copy)
    run(session, "jupyter", "lab", "notebooks", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Measure speed, side by side with the usual alternatives. Name some of benchmarks/ to run only those."""
    every = ["training", "together", "searching", "diagnosing", "builds", "serving", "scaling", "playground"]
    for name in session.posargs or every:
        if name == "playground":
            build_site(session)
        run(session, "python", "-m", f"benchmarks.{name}")
