"""An MkDocs hook that publishes lessonkit as a wheel, for readers' notebooks to install."""

import hashlib
import shutil
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent


def on_files(files: Files, config: MkDocsConfig) -> None:
    wheel = _built()
    files.append(File.generated(config, f"assets/{wheel.name}", abs_src_path=str(wheel)))


def _built() -> Path:
    """It is built again only when something that goes into it has changed."""
    sources = [path for path in (ROOT / "lessonkit").rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    sources += [ROOT / name for name in ("pyproject.toml", "README.md", "LICENSE")]
    contents = (path.relative_to(ROOT).as_posix().encode() + path.read_bytes() for path in sorted(sources))
    folder = ROOT / ".cache/wheel" / hashlib.sha256(b"".join(contents)).hexdigest()[:16]
    if not any(folder.glob("*.whl")):
        from hatchling.builders.wheel import WheelBuilder

        shutil.rmtree(folder.parent, ignore_errors=True)
        list(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))
    return next(folder.glob("*.whl"))
