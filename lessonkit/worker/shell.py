"""An IPython shell that sends what a block displays to the build."""

import base64
import importlib
import inspect
import json
import re
import subprocess
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.inputtransformer2 import classic_prompt, leading_empty_lines
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from lessonkit.common.protocol import Message
from lessonkit.model import VEGA, Output
from lessonkit.worker import figures, frames
from lessonkit.worker.audit import block_defining

_WIDGET = "application/vnd.jupyter.widget-view+json"
_BOKEH_LOADER = "application/vnd.bokehjs_load.v0+json"


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        if figures.is_figure(obj):
            return figures.bundle(obj), {}
        if type(obj).__module__.startswith("altair.") and hasattr(obj, "save"):  # its own HTML would call on a CDN
            return {VEGA: obj.to_dict(), "text/plain": "<Chart>"}, {}
        return ({}, {}) if figures.is_plot_residue(obj) else super().format(obj, include, exclude)


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        self.shell.show("execute_result", format_dict, md_dict)  # type: ignore[union-attr]

    def cull_cache(self) -> None:
        """Keep every result. IPython would drop the oldest, with a warning that lands in the page."""

    def finish_displayhook(self) -> None:
        self._is_active = False

    def quiet(self) -> bool:
        shell: Any = self.shell
        return shell.is_mute or bool(self.semicolon_at_end_of_expression(shell.code))


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], metadata: Any = None, *args: Any, **options: Any) -> None:
        display_id = (options.get("transient") or {}).get("display_id", "")
        self.shell.show("update" if options.get("update") else "display_data", data, metadata, display_id)

    def clear_output(self, wait: bool = False) -> None:
        if not frames.take_over(self.shell.send):
            self.shell.send(Message("clear", number=int(wait)))


class _Compiler(CachingCompiler):
    name = "<block 0>"  # not a place in the page, which would change with every edit to the prose

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return self.name if raw_code == getattr(self, "code", None) else f"{self.name[:-1]}, magic {hash(raw_code)}>"


def _finding_blocks(getfile: Callable[[Any], str]) -> Any:
    """`inspect` looks for a class in its module's file, and the page has none. So point it to the class's block."""

    def wrapper(thing: Any) -> str:
        ours = inspect.isclass(thing) and thing.__module__ == "__main__"
        return (block_defining(thing) if ours else None) or getfile(thing)

    return wrapper


def _without_the_line(message: Warning, category: type, filename: str, lineno: int, line: str | None = None) -> str:
    """Python would quote the code that caused a warning, which may be hidden."""
    return f"{filename}:{lineno}: {category.__name__}: {message}\n"


class Shell(InteractiveShell):
    send: Callable[[Message], None]
    code = ""
    error: BaseException | None = None
    is_mute = False  # it displays nothing

    @classmethod
    def start(cls) -> Shell:
        config = Config({"HistoryManager": {"enabled": False}})
        classes = {"displayhook_class": _Hook, "display_pub_class": _Publisher, "compiler_class": _Compiler}
        shell = cls.instance(config=config, **classes)
        shell.input_transformer_manager.cleanup_transforms.remove(leading_empty_lines)  # it would shift the lines
        shell.input_transformer_manager.cleanup_transforms.remove(classic_prompt)  # it would run a session unchecked
        warnings.formatwarning = _without_the_line  # type: ignore[assignment]
        inspect.getfile = _finding_blocks(inspect.getfile)
        return shell

    def run_block(self, code: str, name: str) -> BaseException | None:
        """Run one block as a Jupyter cell, and return what it raised."""
        self.code, self.error = code, None
        vars(self.compile).update(name=name, code=code)
        if re.search(r"(?m)^\s*(from|import) bokeh\b", code):
            with suppress(ImportError):  # as if the page had asked, or `show` would open a browser
                importlib.import_module("bokeh.io").output_notebook(hide_banner=True)
        result = self.run_cell(code)
        self.execution_count += 1
        if not self.is_mute:
            figures.show_open_figures()
        if isinstance(result.error_before_exec, SyntaxError):
            result.error_before_exec.filename = name  # the tokeniser does not know it
        return result.error_before_exec or result.error_in_exec or self.error

    def show(self, kind: Any, data: dict[str, Any], metadata: Any, display_id: str = "") -> None:
        # A widget needs a kernel, and what its callback drew has been shown already. The site has Bokeh's script.
        if data and not (self.is_mute or data.keys() & {_WIDGET, _BOKEH_LOADER}):
            sizes = (size.get("width") for size in (metadata or {}).values() if isinstance(size, dict))
            width = next((round(size) for size in sizes if isinstance(size, int | float)), None)
            forms = {media: _as_text(content) for media, content in data.items()}
            self.send(Message("output", Output(kind, forms, str(display_id), width)))

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        """Widgets and formatters report an error here and carry on. The block has failed all the same."""
        self.error = self.error or (exc_tuple or sys.exc_info())[1]

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def ask_exit(self) -> None:
        raise SystemExit

    def system(self, cmd: str) -> None:
        """`!command`, which unlike IPython's own fails if the command does."""
        subprocess.run(self.var_expand(cmd, depth=1), shell=True, check=True)

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        command = self.var_expand(cmd, depth=depth + 1)
        printed = subprocess.check_output(command, shell=True, stderr=subprocess.STDOUT, text=True, errors="replace")
        return SList(printed.splitlines()) if split else printed

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "inline"

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)

    def init_virtualenv(self) -> None:
        pass

    def init_ipython_dir(self, ipython_dir: str | None) -> None:
        """No profile: the builder's own IPython settings are not the page's."""

    def init_profile_dir(self, profile_dir: Any) -> None:
        from IPython.core.profiledir import ProfileDir

        self.profile_dir = ProfileDir()


def _as_text(content: Any) -> str:
    if isinstance(content, bytes):
        return base64.b64encode(content).decode()
    return content if isinstance(content, str) else json.dumps(content, indent=2, ensure_ascii=False, default=repr)
