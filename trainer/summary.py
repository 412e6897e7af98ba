"""A fit's or an evaluation's figures, for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from trainer.fitting.result import KindResult, Result


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def figure(value: float | None) -> str:
    return "not measurable" if value is None else f"{value:.2f}"


def headline(result: KindResult) -> str:
    scores = result.scores
    tally = (
        ": {} right, {} of the wrong class, {} false, {} missed".format(*scores.tally) if scores.tally else ""
    )
    return f"{scores.measure.capitalize()} {figure(scores.value)} ({scores.protocol}){tally}."


def paper_protocol(result: KindResult) -> str:
    return (
        f"The paper's protocol gives {result.paper_protocol_accuracy:.1%} of windows. "
        "Its random folds mix neighbouring windows, so it is no guide to a new drive."
    )


def whose(result: Result) -> str:
    origins = {"user": "yours", "starter": "the starter's"}
    kinds = sorted(result.model.summary().kinds.items())
    return "Classifiers: " + ", ".join(f"{kind} is {origins[one.origin]}" for kind, one in kinds) + "."


def print_result(result: Result) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    for kind, one in result.kinds.items():
        console.print(f"\n{kind.capitalize()}: {headline(one)}", style="bold")
        numbers = [str(number) for number in range(1, len(one.scores.classes) + 1)]
        table = Table("true \\ found", box=box.SIMPLE_HEAD, pad_edge=False)
        for heading in (*numbers, "precision", "recall"):
            table.add_column(heading, justify="right")
        for number, score, row in zip(numbers, one.scores.per_class, one.scores.confusion(), strict=True):
            table.add_row(
                f"{number} {score.label}", *map(str, row), percent(score.precision), percent(score.recall)
            )
        console.print(table, soft_wrap=False)
        if one.ranking:
            console.print("Features by MANOVA: " + ", ".join(name for name, _ in one.ranking) + ".")
        if one.paper_protocol_accuracy is not None:
            console.print(paper_protocol(one))
        for line in one.advice:
            console.print(line)
    console.print("", *result.notes, whose(result), sep="\n")
