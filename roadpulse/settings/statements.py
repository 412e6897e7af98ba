"""Cuts TOML into statements and parses each alone, so that a slip in one spoils no other."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

# What word processors and web pages make of plain characters. Tried in turn, and only where a
# statement does not parse as it stands, so a password keeps its own.
SPACES = {"\u00a0": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""}
DOUBLE_QUOTES = SPACES | dict.fromkeys("“”„«»", '"')
REPAIRS: tuple[dict[str, str], ...] = (
    {},
    DOUBLE_QUOTES,
    SPACES | dict.fromkeys("‘’‚", "'"),
    DOUBLE_QUOTES | dict.fromkeys("−–", "-"),
)
HEADER = re.compile(r"\s*\[\[?\s*([\w -]+?)\s*\]\]?\s*(#.*)?")
LONGEST_LINES = 400


class Statement(NamedTuple):
    lines: range  # counted from 0
    text: str
    header: str | None = None  # the section that it opens
    values: dict[str, Any] | None = None  # None for a header, and for what cannot be parsed


def plain_name(name: str) -> str:
    return re.sub(r"[- ]", "_", name.strip().lower())


def split_lines(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text)


def statements(lines: Sequence[str]) -> Iterator[Statement]:
    first = 0
    while first < len(lines):
        line = lines[first].translate(str.maketrans(SPACES)).strip()
        if not line or line.startswith("#"):
            first += 1
            continue
        if line.startswith("["):
            match = HEADER.fullmatch(line)
            statement = Statement(range(first, first + 1), line, plain_name(match[1]) if match else "?")
        else:
            statement = _assignment(lines, first)
        yield statement
        first = statement.lines.stop


def _assignment(lines: Sequence[str], first: int) -> Statement:
    for repair in REPAIRS:
        for stop in range(first + 1, min(len(lines), first + LONGEST_LINES) + 1):
            text = "\n".join(lines[first:stop]).translate(str.maketrans(repair))
            try:
                return Statement(range(first, stop), text, values=tomllib.loads(text + "\n"))
            except (ValueError, RecursionError) as error:
                if "end of document" not in str(error):  # else a list or a string is still open
                    break
    return Statement(range(first, first + 1), lines[first])
