"""Pickle the page's values for the browser: data as data, modules by name, and the page's own code as source."""

import ast
import importlib
import inspect
import io
import linecache
import pickle
import textwrap
from types import CodeType, FunctionType, ModuleType
from typing import Any

from lessonkit.common.protocol import BLOCK_NAME
from lessonkit.worker import unpacking
from lessonkit.worker.audit import block_defining
from lessonkit.worker.portable.modules import Modules, NotPortable
from lessonkit.worker.portable.names import names_read


class Suitcase(pickle.Pickler):
    """A stream of pickles, one for each name. They share a memo, so two names for one object stay one object."""

    def __init__(self, namespace: dict[str, Any], modules: Modules) -> None:
        self.stream = io.BytesIO()
        super().__init__(self.stream, protocol=4)
        self.namespace, self.modules = namespace, modules
        self.sizes: dict[str, int] = {}
        self.blocks: set[int] = set()  # those whose source is among the values

    def pack(self, name: str) -> None:
        """Add a variable of the page, as it is now."""
        start = self.stream.tell()
        try:
            self.dump({name: self.namespace[name]})
        except Exception as error:  # any object may refuse to be pickled, in its own way
            raise NotPortable(f"`{name}`, from an earlier block, cannot go to the browser: {error}") from None
        self.sizes[name] = self.stream.tell() - start

    def pack_call(self, function: Any, *arguments: Any) -> None:
        """Add a call of one of `unpacking`'s functions."""
        self.dump(_Call(function, *arguments))

    def close(self) -> bytes:
        """The stream, ended by a pickled None."""
        self.dump(None)
        return self.stream.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return importlib.import_module, (value.__name__,)
        kind = type(value)
        if (kind.__module__, kind.__name__) == ("numpy", "ndarray") and value.dtype == "int64":
            small = value.astype("int32")
            if (small == value).all():  # the browser's indices are 32-bit, and `bincount` refuses any wider
                return importlib.import_module("numpy").array, (small, int)
        if isinstance(value, type | FunctionType) or (callable(value) and hasattr(value, "__wrapped__")):
            if value.__module__ == "__main__":
                return self._definition(value)
            self.modules.add(value.__module__ or "builtins")
        elif callable(value) and isinstance(module := getattr(value, "__module__", None), str):
            self.modules.add(module)  # a compiled function is pickled by name too
        return NotImplemented

    def _definition(self, value: Any) -> tuple:
        """Define it again from source, after what its header needs and before what its body needs."""
        if isinstance(value, type) and "_fields" in vars(value) and not value.__annotations__:
            return unpacking.named_tuple, (value.__name__, value._fields, value._field_defaults)  # type: ignore[attr-defined]
        inner = inspect.unwrap(value)
        if getattr(inner, "__closure__", None):
            raise NotPortable(f"`{inner.__qualname__}` is a closure; define it at the top level of a block")
        source = _source(inner)
        tree = ast.parse(source)
        home = BLOCK_NAME.match(
            (block_defining(inner) or "") if isinstance(inner, type) else inner.__code__.co_filename
        )
        self.blocks |= {int(home[1])} if home else set()
        self.modules.add_code(tree)
        now, later = names_read(tree)
        if inner.__name__ == "<lambda>":  # only its defaults are needed at once
            defaults_read = names_read(tree.body[0].value.args)[0]  # type: ignore[attr-defined]
            now, later = defaults_read, now - defaults_read
        header, body = ({n: self.namespace[n] for n in sorted(names) if n in self.namespace} for names in (now, later))
        defaults = (inner.__defaults__, inner.__kwdefaults__) if isinstance(inner, FunctionType) else None
        return unpacking.define, (source, header), (body, defaults), None, None, unpacking.finish


class _Call:
    """Pickles as a call that is made on loading."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.call = function, arguments

    def __reduce__(self) -> tuple:
        return self.call


def _class_source(value: type) -> str:
    for node in ast.walk(ast.parse("".join(linecache.getlines(block_defining(value) or "")))):
        if isinstance(node, ast.ClassDef) and node.name == value.__qualname__:
            return ast.unparse(node)
    raise OSError


def _source(value: Any) -> str:
    try:
        lines = _class_source(value) if isinstance(value, type) else inspect.getsource(value)
    except OSError, TypeError, SyntaxError:
        raise NotPortable(f"the source of `{value.__qualname__}` cannot be found; define it in this block") from None
    if value.__name__ != "<lambda>":
        return textwrap.dedent(lines)

    # inspect gives whole lines, which may hold other lambdas and half a dict. Find the piece that compiles to this one.
    for start in (i for i in range(len(lines)) if lines.startswith("lambda", i)):
        for end in range(len(lines), start, -1):
            try:
                tree = ast.parse(f"({lines[start:end]}\n)", mode="eval")
            except SyntaxError:
                continue
            if isinstance(tree.body, ast.Lambda):
                *_, code = (c for c in compile(tree, "", "eval").co_consts if isinstance(c, CodeType))
                if _essence(code) == _essence(value.__code__):
                    return ast.unparse(tree)
                break
    raise NotPortable("the source of a lambda cannot be found; write it with `def`")


def _essence(code: CodeType) -> tuple:
    constants = [_essence(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, constants
