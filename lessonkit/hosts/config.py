"""The plugin's settings, and the Markdown extensions that it sets up."""

from pathlib import Path
from typing import Any

import markdown_exec
from mkdocs.config import config_options as options
from mkdocs.config.base import Config, ValidationError
from mkdocs.config.defaults import MkDocsConfig

from lessonkit.parse.scanner import Dialect
from lessonkit.run.settings import Settings, available_cpus, half_the_memory

_NEEDED: dict[str, dict[str, Any]] = {
    "pymdownx.superfences": {},
    "pymdownx.tabbed": {"alternate_style": True},
    "pymdownx.arithmatex": {"generic": True},
}


class _Positive(options.Type[Any]):
    def run_validation(self, value: object) -> Any:
        if isinstance(value, bool) or super().run_validation(value) <= 0:
            raise ValidationError(f"Expected a number above zero, but received: {value}")
        return value


class LessonkitConfig(Config):
    timeout = _Positive((int, float), default=120)
    jobs = options.Optional(_Positive(int))
    memory = options.Optional(_Positive(int))
    strict = options.Type(bool, default=True)
    cache_dir = options.Type(str, default=".cache/lessonkit")
    ledger = options.Type(str, default="claims.md")
    install = options.Optional(options.Type(str))
    setup = options.Optional(options.Type(str))
    runtime_dir = options.Type(str, default=".cache/runtime")
    pyodide_url = options.Optional(options.Type(str))


def root_of(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path or "mkdocs.yml").parent.resolve()


def run_settings(own: LessonkitConfig, config: MkDocsConfig) -> Settings:
    root = root_of(config)
    jobs, memory = own.jobs or available_cpus(), own.memory or half_the_memory()
    return Settings(root, (root / own.cache_dir).resolve(), own.timeout, jobs, memory)


def enable_extensions(config: MkDocsConfig) -> None:
    for name, defaults in _NEEDED.items():
        if name not in config.markdown_extensions:
            config.markdown_extensions.append(name)
        config.mdx_configs[name] = defaults | config.mdx_configs.get(name, {})
    if other := config.plugins.get("mkdocs-jupyter"):  # it would show outputs that nobody has checked
        other.config["ignore"] = [*other.config["ignore"], "*.ipynb", "lessonkit/render/assets/*/*.py"]


def dialect_of(config: MkDocsConfig) -> Dialect:
    fences = config.mdx_configs["pymdownx.superfences"].get("custom_fences", [])
    delegated = [fence["name"] for fence in fences if fence.get("format") is markdown_exec.formatter]
    return Dialect(
        list(config.markdown_extensions), dict(config.mdx_configs), delegated, not typesets_its_own_maths(config)
    )


def typesets_its_own_maths(config: MkDocsConfig) -> bool:
    return any(name in str(script).lower() for script in config.extra_javascript for name in ("mathjax", "katex"))
