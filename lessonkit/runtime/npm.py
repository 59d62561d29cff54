"""Unpacks the packages that `package-lock.json` pins, each checked against its hash there."""

import base64
import hashlib
import io
import json
import os
import platform
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

LOCK = Path(__file__).with_name("package-lock.json")
_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


class CannotFetch(Exception):
    pass


def esbuild() -> str:
    """The name of the package that holds its program for this machine."""
    machine = platform.machine().lower()
    return f"@esbuild/{sys.platform}-{_PROCESSORS.get(machine, machine)}"


def served() -> list[str]:
    """The packages whose code goes to browsers."""
    packages = _pinned()
    return [name for name in packages if name == "pyodide" or not packages[name].get("dev")]


def unpack(names: list[str], folder: Path) -> None:
    """Each goes to a folder of its own name, as in `node_modules`."""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: _unpack(name, folder / name), names))


def _pinned() -> dict[str, dict]:
    packages = json.loads(LOCK.read_text("utf-8"))["packages"]
    return {path.removeprefix("node_modules/"): package for path, package in packages.items() if path}


def _unpack(name: str, folder: Path) -> None:
    if not (package := _pinned().get(name)):
        raise CannotFetch(f"there is no {name} for this machine")
    registry = os.environ.get("NPM_CONFIG_REGISTRY") or os.environ.get("npm_config_registry")  # noqa: SIM112
    registry = (registry or "https://registry.npmjs.org").rstrip("/")
    address = f"{registry}/{name}/-/{name.rpartition('/')[2]}-{package['version']}.tgz"
    try:
        with urlopen(address, timeout=60) as answer:
            content = answer.read()
    except OSError as error:
        raise CannotFetch(f"cannot fetch {address}: {error}") from None
    if package["integrity"] != f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}":
        raise CannotFetch(f"{address} is not the file that was pinned")
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                path = folder.joinpath(*PurePosixPath(member.name).parts[1:])
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.read())
                path.chmod(member.mode | 0o644)
