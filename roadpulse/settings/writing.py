"""Writes `roadpulse.toml`: a commented file at first, and after that only the lines that change."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.settings.reading import parse_settings
from roadpulse.settings.schema import FORMAT, SECTIONS, TOP, Section, meta_of
from roadpulse.settings.statements import Statement, plain_name, split_lines, statements

INTRODUCTION = [
    "# Roadpulse: the settings of one car. They are read when it starts.",
    "# To change a setting, remove the # before it. Text goes in double quotes.",
    "# This file holds passwords: keep it to yourself.",
]
ANY_HEADER = re.compile(r"\s*#?\s*\[")


def write_settings(path: Path, changes: Mapping[str, Any]) -> None:
    """`changes` is shaped like the file: {"vehicle": ..., "broker": {"url": ...}, "wifi": [{...}]}.

    Structs may stand for dicts. A section keeps its other keys; a list of sections is replaced whole.
    """
    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else _template()
    except UnicodeDecodeError as error:
        raise RoadpulseError(f"{path}: not plain UTF-8 text. Save it again in UTF-8.") from error
    lines = split_lines(text.rstrip())
    for name, value in msgspec.to_builtins(changes).items():
        if name not in SECTIONS:
            _set(lines, SECTIONS[TOP], name, value)
        elif SECTIONS[name].repeats:
            _replace_entries(lines, SECTIONS[name], value)
        else:
            for key, inner in value.items():
                _set(lines, SECTIONS[name], key, inner)
    written = ("\r\n" if "\r\n" in text else "\n").join([*lines, ""])
    known = _causes(text)
    if new := [cause for cause in _causes(written) if cause not in known]:
        raise RoadpulseError(f"{path}: left as it was, because {new[0]}")
    replace_file(path, written.encode(), mode=0o600)


def _causes(text: str) -> list[str]:
    return [mistake.split(": ", 1)[1] for mistake in parse_settings(text, "")[1]]


def _template() -> str:
    lines = list(INTRODUCTION)
    for section in SECTIONS.values():
        if section.name:
            summary = (section.shape.__doc__ or "").strip().splitlines()[:1]
            lines += ["", "", *(f"# {line}" for line in summary), "# " * section.repeats + section.header]
        for field in msgspec.structs.fields(section.shape):
            if field.name in section.keys:
                meta = meta_of(section.keys[field.name])
                shown = meta.examples[0] if meta.examples and not field.default else field.default
                shown = meta.examples[0] if meta.examples and field.required else shown
                lines += ["", f"# {meta.description}"] if meta.description else []
                lines += [f"# {field.name} =" if shown is None else f"# {_assignment(field.name, shown)[0]}"]
    _set(lines, SECTIONS[TOP], "format", FORMAT)
    return "\n".join(lines)


def _assignment(key: str, value: Any, old_text: str = "") -> list[str]:
    if isinstance(value, str) and "\n" in value:
        item: Any = tomlkit.string(value.replace("\r\n", "\n"), multiline=True)
    else:
        item = tomlkit.item(list(value) if isinstance(value, tuple) else value)
    document = tomlkit.parse(old_text)  # which brings the comment at the line's end
    document[next(iter(document), key)] = item
    return split_lines(document.as_string().rstrip())


def _statements_in(lines: list[str], section: Section) -> Iterator[Statement]:
    """With its headers."""
    current = TOP
    for statement in statements(lines):
        current = current if statement.header is None else statement.header
        if current == section.name:
            yield statement


def _set(lines: list[str], section: Section, key: str, value: Any) -> None:
    found = list(_statements_in(lines, section))
    for statement in found:
        if plain_name(statement.text.partition("=")[0]) == key:
            new = [] if value is None else _assignment(key, value, statement.text if statement.values else "")
            lines[statement.lines.start : statement.lines.stop] = new
            return
    if value is None:
        return
    if section.name and not found:
        lines += ["", section.header, *_assignment(key, value)]
        return
    first = found[0].lines.stop if section.name else 0
    for number in range(first, len(lines)):
        if ANY_HEADER.match(lines[number]):
            break
        if re.match(rf"#\s*{key}\s*=", lines[number]):
            lines[number : number + 1] = _assignment(key, value)
            return
    lines[first:first] = _assignment(key, value)


def _replace_entries(lines: list[str], section: Section, entries: list[dict[str, Any]]) -> None:
    """Entries that stay as they are keep their lines."""
    old: list[list[Statement]] = []
    for statement in _statements_in(lines, section):
        old += [[]] if statement.header else []
        old[-1].append(statement)
    wanted = list(entries)
    for entry in reversed(old):
        settings, _ = parse_settings("\n".join(statement.text for statement in entry), "")
        held = msgspec.to_builtins(getattr(settings, section.name))
        if held and held[0] in wanted:
            wanted.remove(held[0])
        else:
            for statement in reversed(entry):
                del lines[statement.lines.start : statement.lines.stop]
    for values in wanted:
        lines += ["", section.header]
        lines += [line for key, v in values.items() if v is not None for line in _assignment(key, v)]
