"""Pages that read what others computed: the order in which they can run, and what each is given."""

from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from lessonkit.model import Block, Failure, Page, Run

Result = tuple[Page, Run]


def in_order(pages: list[Page]) -> list[Page]:
    """Each page after those that it reads. One that reads in a circle, or what is not there, comes back failing."""
    by_path = {page.path: page for page in pages}
    for page in pages:
        for block, source in page.reads:
            if source not in by_path:
                by_path[page.path] = _failing(by_path[page.path], block, f"cannot read {source}: there is no such page")
            elif not by_path[source].failures and not any("share" in each.options for each in by_path[source].blocks):
                advice = 'give one of its blocks share="names"'
                by_path[page.path] = _failing(by_path[page.path], block, f"{source} shares nothing: {advice}")
    while True:
        try:
            order = TopologicalSorter({path: page.sources for path, page in by_path.items()}).static_order()
            return [by_path[path] for path in order]
        except CycleError as error:
            circle = error.args[1][::-1]
            (block, *_) = (block for block, source in by_path[circle[0]].reads if source == circle[1])
            message = f"these pages read each other in a circle: {' reads '.join(circle)}"
            by_path[circle[0]] = _failing(by_path[circle[0]], block, message)


def supplied(page: Page, results: Mapping[str, Result]) -> Page | None:
    """The page with the values that it reads, or None while any is still to come."""
    if not page.sources:
        return page
    if not all(source in results and results[source][1].finished for source in page.sources):
        return None
    given: dict[str, str] = {}
    homes: dict[str, str] = {}
    for block, source in page.reads:
        other, run = results[source]
        shared = {name: value for outcome in run.outcomes for name, value in outcome.shared.items()}
        promised = [each for each in other.steps if each.shares]
        if not promised or len(promised) > sum(bool(outcome.shared) for outcome in run.outcomes):
            return _failing(page, block, f"cannot read {source}, which failed before it had shared its results")
        for name in shared:
            if homes.setdefault(name, source) != source:
                return _failing(page, block, f"both {homes[name]} and {source} share `{name}`: rename one")
        given[source] = "\n".join(f"{name} = {value}" for name, value in shared.items())
    return replace(page, given=given)


def _failing(page: Page, block: Block, message: str) -> Page:
    return replace(page, failures=[*page.failures, Failure(block.line, message, stops_page=True)])
