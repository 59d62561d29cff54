"""A prediction must have exactly one right answer."""

from collections import defaultdict

from lessonkit.model import Failure, Span, Verdict


def judge_predictions(verdict: Verdict) -> None:
    questions: dict[int, list[Span]] = defaultdict(list)
    for span in verdict.page.spans:
        questions[span.question] += [span] if span.kind == "choice" else []
    for choices in filter(None, questions.values()):
        results = [verdict.outcome(choice).result for choice in choices]
        if all(isinstance(result, bool) for result in results) and sum(map(bool, results)) != 1:
            lines = [f"a prediction needs exactly one true choice, and this has {sum(map(bool, results))}"]
            for choice, result in zip(choices, results, strict=True):
                lines.append(f"{result}: [{verdict.words(choice)}]`{{choice}} {choice.expression}`")
            values = {name: value for choice in choices for name, value in verdict.outcome(choice).values.items()}
            lines += [f"{name} = {value}" for name, value in values.items()]
            verdict.by_node[choices[0].end].append(Failure(choices[0].line, "\n".join(lines)))
