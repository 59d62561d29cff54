"""lessonkit's settings, and the Markdown extensions that it sets up."""

import re
from pathlib import Path
from typing import Any

import markdown_exec
from mkdocs.config import config_options as options
from mkdocs.config.base import Config, ValidationError
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import ConfigurationError

from lessonkit.parse.scanner import Dialect
from lessonkit.run.settings import Settings, available_cpus, half_the_memory

NEEDED: dict[str, dict[str, Any]] = {
    "pymdownx.superfences": {},
    "pymdownx.tabbed": {"alternate_style": True},
    "pymdownx.arithmatex": {"generic": True},
    "md_in_html": {},
}
_NOT_SYNTAX = ("lessonkit", "mkdocstrings", "mkdocs_autorefs", "zensical")  # a trial conversion must not set these off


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
    execute = options.Type(bool, default=True)
    exclude = options.ListOfItems(options.Type(str), default=[])
    defaults = options.Choice(("lessonkit", "markdown-exec"), default="lessonkit")
    cache_dir = options.Type(str, default=".cache/lessonkit")
    ledger = options.Type(str, default="claims.md")
    install = options.Optional(options.Type(str))
    setup = options.Optional(options.Type(str))
    runtime_dir = options.Type(str, default=".cache/runtime")
    pyodide_url = options.Optional(options.Type(str))


def own_settings(given: dict[str, Any]) -> LessonkitConfig:
    """From the options of the Markdown extension, which no host validates."""
    (own := LessonkitConfig()).load_dict(given)
    errors, warnings = own.validate()
    for name, error in errors + warnings:
        raise ConfigurationError(f"lessonkit's setting '{name}': {error}")
    return own


def root_of(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path or "mkdocs.yml").parent.resolve()


def run_settings(own: LessonkitConfig, config: MkDocsConfig) -> Settings:
    root = root_of(config)
    jobs, memory = own.jobs or available_cpus(), own.memory or half_the_memory()
    return Settings(root, (root / own.cache_dir).resolve(), own.timeout, jobs, memory)


def enable_extensions(own: LessonkitConfig, config: MkDocsConfig) -> None:
    for name, defaults in NEEDED.items():
        if name not in config.markdown_extensions:
            config.markdown_extensions.append(name)
        config.mdx_configs[name] = defaults | config.mdx_configs.get(name, {})
    if own.defaults == "markdown-exec":  # its other languages go on working without its plugin
        fences, known = config.mdx_configs["pymdownx.superfences"].get("custom_fences", []), _delegated(config)
        theirs = {"validator": markdown_exec.validator, "format": markdown_exec.formatter}
        added = [theirs | {"name": name, "class": name} for name in markdown_exec.formatters if name not in known]
        config.mdx_configs["pymdownx.superfences"]["custom_fences"] = [*added, *fences]


def dialect_of(own: LessonkitConfig, config: MkDocsConfig) -> Dialect:
    def is_syntax(extension: object) -> bool:
        return not (extension if isinstance(extension, str) else type(extension).__module__).startswith(_NOT_SYNTAX)

    extensions = list(filter(is_syntax, config.markdown_extensions))
    configs = {name: settings for name, settings in config.mdx_configs.items() if is_syntax(name)}
    typesets = not re.search("mathjax|katex", " ".join(map(str, config.extra_javascript)), re.I)
    return Dialect(extensions, configs, _delegated(config), typesets, own.defaults == "markdown-exec")


def _delegated(config: MkDocsConfig) -> list[str]:
    fences = config.mdx_configs["pymdownx.superfences"].get("custom_fences", [])
    return sorted({fence["name"] for fence in fences if fence.get("format") is markdown_exec.formatter})
