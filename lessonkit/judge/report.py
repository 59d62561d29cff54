"""What a build says at its end."""

from collections import Counter

from lessonkit.model import Verdict, count


def failure_reports(verdicts: list[Verdict]) -> list[str]:
    return [verdict.page.report(failure) for verdict in verdicts for failure in verdict.failures]


def summary(verdicts: list[Verdict], seconds: float) -> str:
    runs = [verdict.run for verdict in verdicts if verdict.page.steps]
    cached, running = sum(run.cached for run in runs), sum(not run.finished for run in runs)
    blocks = sum(block.runs for verdict in verdicts for block in verdict.page.blocks if verdict.page.executes)
    claims = sum(span.kind == "check" for verdict in verdicts for span in verdict.page.spans)
    failures = sum(len(verdict.failures) for verdict in verdicts)
    parts = [f"{count(len(runs) - cached - running, 'page')} run", f"{cached} cached"]
    parts += [f"{running} still running"] if running else []
    parts += [count(blocks, "block"), count(claims, "claim")]
    lapses = Counter(lapse for verdict in verdicts for lapse in verdict.lapses if verdict.page.executes)
    lapses.update("unchecked page" for verdict in verdicts if verdict.page.blocks and not verdict.page.executes)
    parts += [count(number, noun) for noun, number in lapses.items()]
    parts += [count(failures, "failure")] if failures else []
    return f"lessonkit: {', '.join(parts)}, {seconds:.1f} s"
