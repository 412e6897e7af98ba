"""Reads the settings so that a mistake costs only its own key or section.

A mistake's line never quotes a value: it is published in the car's status, and the value may be a
password or a home.
"""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from roadpulse.settings.links import EVERYWHERE
from roadpulse.settings.schema import FORMAT, SECTIONS, TOP, Section, Settings, meta_of
from roadpulse.settings.statements import Statement, plain_name, split_lines, statements

MAX_BYTES = 100_000
ZONES = "privacy_zones"
ZONE_WORDS = re.compile(
    r"^\W*(\w*(priva|zone|radius)\w*|lat|latitude|lon|lng|long|longitude)\b", re.IGNORECASE | re.MULTILINE
)
HELD_BACK = "Until this is mended, no finding or drive leaves the car."


@dataclass
class _Table:
    section: Section | None  # None under a header that is not known
    line: int
    values: dict[str, Any] = field(default_factory=dict)
    spoilt: bool = False


def load_settings(path: Path) -> tuple[Settings, list[str]]:
    """The settings and a line for each mistake. Never raises, because recording must go on.

    If a privacy zone may have been missed, the zones include EVERYWHERE.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        misnamed = path.with_name(f"{path.name}.txt")  # Notepad adds the ending, and Windows hides it
        cure = f"Rename {misnamed.name}." if misnamed.exists() else "Make one with `trainer setup NAME`."
        return Settings(), [f"{path}: not there, so the defaults hold. {cure}"]
    except OSError as error:
        cause = f"{error.strerror}. Check its permissions."
    else:
        if len(data) > MAX_BYTES:
            cause = (
                f"over {MAX_BYTES // 1000} kB, so not a settings file. Make one with `trainer setup NAME`."
            )
        elif b"\0" in data or data.startswith(b"{\\rtf"):
            cause = "not plain UTF-8 text. Save it again as plain text, in UTF-8."
        else:
            return parse_settings(data.decode("utf-8-sig", errors="replace"), path)
    return Settings(privacy_zones=(EVERYWHERE,)), [f"{path}: {cause}"]


def parse_settings(text: str, source: object) -> tuple[Settings, list[str]]:
    reader = _Reader(source)
    for statement in statements(split_lines(text)):
        reader.take(statement)
    return reader.settings(), reader.mistakes


class _Reader:
    def __init__(self, source: object) -> None:
        self.mistakes: list[str] = []
        self._source = source
        self._zones_in_doubt = False
        self._table = _Table(SECTIONS[TOP], 1)
        self._tables = [self._table]

    def take(self, statement: Statement) -> None:
        line, table = statement.lines.start + 1, self._table
        if statement.header is not None:
            self._table = self._open(statement.header, line)
        elif table.section is None:
            if ZONE_WORDS.search(statement.text) and not self._zones_in_doubt:
                self._blame(table, line, "this looks like part of a privacy zone. Mend its header.", True)
        elif statement.values is None:
            self._blame(table, line, _syntax_advice(statement.text), bool(ZONE_WORDS.search(statement.text)))
        elif any(isinstance(v, str) and re.search(r"(?m)^\s*\[.*\n", v) for v in statement.values.values()):
            self._blame(table, line, 'this text runs on over other sections. Close it with """.', True)
        else:
            for key, value in statement.values.items():
                self._assign(table, plain_name(key), value, line)

    def settings(self) -> Settings:
        values = self._tables[0].values
        if values.get("format", FORMAT) > FORMAT:
            self._blame(self._tables[0], 1, "the file's format is too new. Update Roadpulse.", True)
        for table in self._tables[1:]:
            # Half an entry is worse than none: a network without its password would be joined as open.
            if (section := table.section) is None or (section.repeats and table.spoilt):
                continue
            try:
                built = msgspec.convert(table.values, section.shape)
            except msgspec.ValidationError as error:
                cause = str(error).replace("Object missing required field", "it lacks").rstrip(".")
                self._blame(table, table.line, f"this {section.header} cannot be used: {cause}.")
            else:
                values[section.name] = (*values.get(section.name, ()), built) if section.repeats else built
        if self._zones_in_doubt:
            values[ZONES] = (*values.get(ZONES, ()), EVERYWHERE)
        return Settings(**values)

    def _open(self, name: str, line: int) -> _Table:
        section = SECTIONS.get(name) if name else None
        if section and not section.repeats:
            for table in self._tables:
                if table.section is section:
                    return table
        table = _Table(section, line)
        self._tables.append(table)
        if name == "?":
            self._blame(table, line, "this header is broken, so its section is left out. Write it as [name].")
        elif section is None:
            close = difflib.get_close_matches(name, list(SECTIONS), 1, 0.5)
            cure = f"Did you mean {SECTIONS[close[0]].header}?" if close else "Check its spelling."
            is_zone = close == [ZONES] or bool(ZONE_WORDS.search(name))
            self._blame(table, line, f"there is no section [{name}]. {cure}", is_zone)
        return table

    def _assign(self, table: _Table, key: str, value: Any, line: int) -> None:
        assert table.section is not None
        entries = value if isinstance(value, list) else [value]
        if (
            table.section.name == TOP
            and key
            and key in SECTIONS
            and all(isinstance(e, dict) for e in entries)
        ):
            for entry in entries:  # written inline, or with dotted keys
                inner = self._open(key, line)
                for inner_key, inner_value in entry.items():
                    self._assign(inner, plain_name(inner_key), inner_value, line)
        elif key not in table.section.keys:
            self._blame(table, line, _key_advice(key, table.section), bool(ZONE_WORDS.search(key)))
        elif key in table.values:
            self._blame(table, line, f"`{key}` is given twice. Remove one, or put a header between them.")
        elif "\ufffd" in str(value):
            self._blame(table, line, f"`{key}` has letters that are not UTF-8. Save the file as UTF-8.")
        else:
            annotation = table.section.keys[key]
            try:
                table.values[key] = _convert(value, annotation)
            except msgspec.ValidationError as error:
                cause = re.sub(r" matching regex.*| value .*", "", str(error), flags=re.DOTALL)
                cause = "Put it in double quotes" if cause.startswith("Expected `str`, got") else cause
                cause = "Wrong form" if cause in ("Expected `str`", "Invalid enum") else cause
                cure = meta_of(annotation).description or ""
                self._blame(table, line, f"`{key}` cannot be used. {cause}. {cure}".strip())

    def _blame(self, table: _Table, line: int, advice: str, about_zones: bool = False) -> None:
        table.spoilt = True
        if about_zones or table.section is SECTIONS[ZONES]:
            self._zones_in_doubt = True
            advice = f"{advice} {HELD_BACK}"
        self.mistakes.append(f"{self._source}, line {line}: {advice}")


def _convert(value: Any, annotation: Any) -> Any:
    """Raises what was wrong with the value as it was written."""
    errors = []
    for spelling in _spellings(value):
        try:
            return msgspec.convert(spelling, annotation, strict=False)
        except msgspec.ValidationError as error:
            errors.append(error)
    raise errors[0]


def _spellings(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, str):
        yield from (value.strip(), value.strip().lower(), value.strip().upper(), [value])


def _key_advice(key: str, section: Section) -> str:
    homes = [other.header if other.name else "the top" for other in SECTIONS.values() if key in other.keys]
    if close := difflib.get_close_matches(key, list(section.keys), 1, 0.8 if homes else 0.5):
        cure = f"Did you mean `{close[0]}`?"
    elif homes:
        cure = f"Move it to {' or '.join(homes)}, and see that no # stands before that header."
    else:
        cure = f"The keys here are {', '.join(section.keys)}."
    return f"there is no key {key!r} {f'in {section.header}' if section.name else 'at the top'}. {cure}"


def _syntax_advice(text: str) -> str:
    match = re.fullmatch(r"\s*([\w -]+?)\s*=\s*(.*)", text)
    if not match:
        return "this is no setting. Write key = value, or put # before a remark."
    key, value = match.groups()
    if re.match(r"-?\d+,\d", value):
        cure = "Write a decimal point, not a comma."
    elif re.match(r"[-+\d]", value):
        cure = "Write a number without a unit, and text in double quotes."
    elif "\\" in value:
        cure = "Put text that has a backslash in single quotes."
    elif value.startswith(('"', "'", "[")):
        cure = "Check its quotes, commas and brackets."
    elif value.lower().startswith(("true", "false")):
        cure = "Write true or false in lower case."
    else:
        cure = "Put text in double quotes."
    return f"`{key}` cannot be read. {cure}"
