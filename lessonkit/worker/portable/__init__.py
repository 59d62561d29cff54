"""Pack what a `try="on"` block needs, so that it can run alone in a reader's browser, or refuse and say why."""

import ast
import base64
import random
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from lessonkit.common.protocol import encode
from lessonkit.model import Payload
from lessonkit.worker import secrets, unpacking
from lessonkit.worker.portable.guard import guarded
from lessonkit.worker.portable.modules import Modules, NotPortable
from lessonkit.worker.portable.names import names_read
from lessonkit.worker.portable.values import Suitcase

__all__ = ["NotPortable", "travelling"]

MAX_BYTES = 2_000_000
_PRINTING = ("precision", "threshold", "edgeitems", "linewidth", "suppress", "sign", "floatmode")


@contextmanager
def travelling(
    code: str, namespace: dict[str, Any], starter: str = "", packages: Collection[str] = ()
) -> Iterator[Payload]:
    """Wrap the run of a block. Afterwards the payload holds what `assets/try/runner.py` unpacks."""
    try:
        trees = ast.parse(code), ast.parse(starter)
    except SyntaxError as error:
        raise NotPortable(f"the browser runs plain Python, and `{(error.text or '').strip()}` is not") from None
    modules = Modules(packages)
    read: set[str] = set()
    for tree in trees:
        modules.add_code(tree)
        read = read.union(*names_read(tree))
    suitcase = Suitcase(namespace, modules)
    numpy = {name for name, value in namespace.items() if isinstance(value, ModuleType) and value.__name__ == "numpy"}
    for name in sorted((read | numpy) & namespace.keys()):  # an edit may well want `np`
        suitcase.pack(name)
    if "numpy" in sys.modules:
        options = sys.modules["numpy"].get_printoptions()
        suitcase.pack_call(unpacking.restore_printing, {name: options[name] for name in _PRINTING})

    payload = Payload()
    before = _random_states()
    with guarded(modules):
        yield payload
    after = _random_states()
    for name, state in before.items():
        if after[name] != state:  # the block drew from a global generator
            suitcase.pack_call(unpacking.restore_random, name, state)

    values = suitcase.close()
    if secret := secrets.found_in(values.decode(errors="replace")):
        raise NotPortable(f"the value of the environment variable {secret} would be published with it")
    payload.modules, payload.environ = dict(sorted(modules.sources.items())), modules.environment()
    payload.packages = sorted(modules.packages_used)
    payload.values, payload.blocks = base64.b64encode(zlib.compress(values)).decode(), sorted(suitcase.blocks)
    if (size := len(encode(payload))) > MAX_BYTES:
        largest = max(suitcase.sizes, key=suitcase.sizes.__getitem__, default=None)
        raise NotPortable(
            f"{size / 1e6:.1f} MB would travel to the browser, and the limit is {MAX_BYTES / 1e6:.0f} MB"
            + (f"; the largest value is `{largest}`" if largest else "")
        )


def _random_states() -> dict[str, tuple]:
    states: dict[str, tuple] = {"random": random.getstate()}
    if "numpy" in sys.modules:
        kind, keys, *rest = sys.modules["numpy"].random.get_state()
        states["numpy.random"] = (kind, keys.tolist(), *rest)
    return states
