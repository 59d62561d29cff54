"""Holds a page's words against its run. Typed numbers are judged here, so changing one re-runs nothing."""

import re
from collections.abc import Iterator
from importlib.util import find_spec

from lessonkit.common.maths import with_mathml
from lessonkit.common.protocol import BLOCK_NAME
from lessonkit.judge.numbers import agrees, is_constant_of, retyped, with_one_scale
from lessonkit.judge.predictions import judge_predictions
from lessonkit.model import CHARTS, Block, Correction, Error, Failure, Outcome, Output, Page, Run, Span, Typed, Verdict

_GENERATED_SYNTAX = re.compile(r"\]`\{check\}|^[ >]*(```|~~~).*\bexec=", re.M)


def judge(page: Page, run: Run) -> Verdict:
    verdict = Verdict(page, run)
    for node, outcome in zip(page.program, run.outcomes, strict=False):
        found = _of_block(verdict, node, outcome) if isinstance(node, Block) else _of_span(verdict, node, outcome)
        verdict.by_node[node.end] = list(found)
    if not page.strict:
        every = [*page.failures, *(failure for some in verdict.by_node.values() for failure in some)]
        verdict.lapses = [failure.lapse for failure in every if failure.lapse]
        verdict.by_node = {end: [each for each in some if not each.lapse] for end, some in verdict.by_node.items()}
    judge_predictions(verdict)
    return verdict


def _of_block(verdict: Verdict, block: Block, outcome: Outcome) -> Iterator[Failure]:
    page, outputs = verdict.page, [leaf for output in verdict.outputs(block) for leaf in output.leaves]
    for error in filter(None, [*outcome.mismatches, outcome.error]):
        yield Failure(block.line_of(error.line), _explained(error, page))
    if outcome.error:
        return
    if "alt" not in block.options and any(output.is_figure for output in outputs):
        where = "to the cell's metadata" if page.is_notebook else "to the fence"
        yield Failure(
            block.line, f'this block draws a figure: add alt="what it shows" {where}', lapse="undescribed figure"
        )
    for package in {CHARTS[output.media] for output in outputs if output.media in CHARTS}:
        if not find_spec(package):
            name = package.replace("vl_convert", "vl-convert-python")
            yield Failure(block.line, f"the script that draws this chart is missing: pip install {name}")
    yield from (Failure(block.line, fault) for fault in map(_cannot_show, outputs) if fault and page.executes)
    printed = "".join(output.forms["text/plain"] for output in outputs if output.kind == "stream")
    if block.options.get("result") == "markdown" and _GENERATED_SYNTAX.search(printed) and not page.like_markdown_exec:
        yield Failure(block.line, "this block prints a claim or a block, which nothing would run")
    if block.exercise and not (outcome.payload or page.offers_notebook):
        yield Failure(block.line, f"nobody could do this exercise: the page offers no notebook, and {outcome.text}")
    for number in outcome.payload.blocks if outcome.payload and not page.notebook else ():
        if (home := _blocks(page)[number - 1]).hidden:
            advice = 'give that block source="folded"'
            yield Failure(
                block.line,
                f"running this in the browser would publish code that is hidden at line {home.line}: {advice}",
            )


def _cannot_show(output: Output) -> str | None:
    """Why the page cannot show an output, if all that it could show instead is the object's name."""
    if output.media in ("text/latex", "text/plain", "") and output.is_nameless:
        try:
            with_mathml(output.forms.get("text/latex", ""))
        except ValueError as error:
            return str(error)
        if output.media != "text/latex" and (others := sorted(output.forms.keys() - {"text/plain"})):
            return f"the site cannot show {others[0]}: display an image, HTML or text instead, or end with a semicolon"
    return None


def _of_span(verdict: Verdict, span: Span, outcome: Outcome) -> Iterator[Failure]:
    if outcome.error:
        yield Failure(span.line, f"in `{{{span.kind}}} {span.expression}`: {_explained(outcome.error, verdict.page)}")
    elif span.kind in ("check", "choice") and (fault := _fault(span, outcome, verdict.words(span))):
        mended = [(typed, new) for typed, new in _retypings(span, outcome) if new]
        corrections = [Correction(typed.offset, typed.text, new) for typed, new in mended if typed.offset is not None]
        fault += f": type {' and '.join(new for _, new in mended)}" * bool(mended)
        found = "".join(f"\n{name} = {value}" for name, value in outcome.values.items())
        yield Failure(
            span.line,
            f"{fault}\n[{verdict.words(span)}]`{{{span.kind}}} {span.expression}`{found}",
            corrections=corrections,
        )


def _blocks(page: Page) -> list[Block]:
    return [node for node in page.program if isinstance(node, Block)]


def _explained(error: Error, page: Page) -> str:
    lines = [error.message]
    for file, line, function, text in error.frames:
        ours = BLOCK_NAME.fullmatch(file)
        place = page.place(_blocks(page)[int(ours[1]) - 1].line_of(line)) if ours else f"{file}:{line}"
        lines += [f"at {place}{'' if function == '<module>' else f', in {function}'}", f"    {text}"]
    lines += [f"{name} = {value}" for name, value in error.values.items()]
    return "\n".join(lines + ([f"caused by {error.cause}"] if error.cause else []))


def _retypings(claim: Span, outcome: Outcome) -> list[tuple[Typed, str | None]]:
    """Each typed number that disagrees with its measurement, and what to type in its place."""
    measured = [outcome.result] if isinstance(outcome.result, str) else outcome.pair
    if claim.kind != "check" or not outcome.homes or len(claim.numbers) != len(measured):
        return []
    pairs = zip(with_one_scale(*claim.numbers) if outcome.pair else claim.numbers, measured, strict=True)
    return [(typed, retyped(typed, value)) for typed, value in pairs if not agrees(typed, value)]


def _fault(claim: Span, outcome: Outcome, words: str) -> str | None:
    numbers = claim.numbers
    if not outcome.homes:
        return "this claim cannot fail: its expression reads nothing from the page"
    if claim.kind == "choice":
        return (
            None if isinstance(outcome.result, bool) else f"a choice must give a Boolean, and this gives {outcome.text}"
        )
    if outcome.string is not None:
        is_same = words.casefold().split() == outcome.string.casefold().split()
        return None if is_same else f"false claim: the page says {words!r}, and the code gives {outcome.text}"
    if outcome.result is None and not (outcome.pair and numbers):
        return f"a claim must give a number or a Boolean, a pair of numbers or a string, and this gives {outcome.text}"
    if outcome.result is False:
        return "false claim"
    if outcome.result is True:
        untested = [n.text for n in numbers if n.is_fine and not is_constant_of(n, claim.expression)]
        return f"nobody checked {untested[0]}: it is not a constant of this claim's expression" if untested else None
    gives, wanted, how_many = ("a pair", 2, "two") if outcome.pair else ("a number", 1, "one")
    if len(numbers) != wanted:
        return (
            f"this expression gives {gives}, so the brackets must hold exactly {how_many}, and they hold {len(numbers)}"
        )
    if _retypings(claim, outcome):
        return f"false claim: the page says {' and '.join(n.text for n in numbers)}, and the code gives {outcome.text}"
    return None
