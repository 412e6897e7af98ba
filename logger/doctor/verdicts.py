"""What a check finds, and the report that is made of them."""

import textwrap
from collections.abc import Sequence
from typing import Literal, NamedTuple

WIDTH = 100
MARGIN = 18


class Verdict(NamedTuple):
    grade: Literal["ok", "WARN", "FAIL"]
    part: str
    text: str  # what was found and, unless all is well, the cure


def report(verdicts: Sequence[Verdict]) -> str:
    lines = [
        textwrap.fill(
            text,
            WIDTH,
            initial_indent=f"{grade:<6}{part}".ljust(MARGIN),
            subsequent_indent=" " * MARGIN,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for grade, part, text in verdicts
    ]
    failed = dict.fromkeys(verdict.part for verdict in verdicts if verdict.grade == "FAIL")
    return "\n".join([*lines, "", f"To mend: {', '.join(failed)}." if failed else "Nothing failed.", ""])
