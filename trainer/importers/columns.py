"""Sorts a header's columns into channels, by their headings and by `--column`."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest

from roadpulse.drive import ACCEL_COLUMNS, BUTTON_COLUMNS, COLUMNS, GYRO_COLUMNS
from roadpulse.tables.sheets import Rows, Sheet
from roadpulse.tables.table import plain_name
from trainer.importers.headings import GPS, SECOND_CHOICE, Meaning, meaning_of, sensor_named, words
from trainer.importers.options import ReadOptions

CHOSEN = "chosen"
CODE_COLUMNS = {"m": "surface codes", "material": "surface codes", "e": "event codes", "event": "event codes"}
NAMED = {
    "timestamp": Meaning("time"),
    **{name: Meaning("accel", name[0]) for name in ACCEL_COLUMNS},
    **{name: Meaning("gyro", name[0]) for name in GYRO_COLUMNS},
    "gps-timestamp": Meaning("gps time"),
    **{name: Meaning(name) for name in ("lat", "lon", "speed", *BUTTON_COLUMNS)},
    **{name: Meaning(CODE_COLUMNS[name]) for name in "me"},
}
OURS = {plain_name(name): name for name in COLUMNS}


@dataclass
class Group:
    """The columns of one channel, by their names in the table."""

    kind: str
    names: list[str]
    unit: str | None
    rank: int


@dataclass
class Columns:
    places: dict[str, int] = field(default_factory=dict)
    meanings: dict[str, Meaning] = field(default_factory=dict)

    def of(self, channel: str) -> dict[str, Meaning]:
        return {name: meaning for name, meaning in self.meanings.items() if meaning.channel == channel}

    def first(self, channel: str) -> str | None:
        """The receiver's own column comes before the car's or the app's."""
        columns = self.of(channel)
        return min(columns, key=lambda name: not re.search(GPS, columns[name].family), default=None)

    def triples(self, context: str) -> list[Group]:
        """`context` is the name of the file or sheet, which says what a mere x, y and z are."""
        families: dict[tuple[str, str, int], dict[str, str]] = {}
        seen: Counter[tuple[str, str, str]] = Counter()
        for name, (channel, axis, _, family) in self.meanings.items():
            if axis:
                families.setdefault((channel, family, seen[channel, family, axis]), {})[axis] = name
                seen[channel, family, axis] += 1
        return [
            Group(
                channel if channel != "bare" else sensor_named(context) or channel,
                [axes[axis] for axis in "xyz"],
                self.meanings[axes["x"]].unit,
                -1 if family == CHOSEN else len(set(re.findall(SECOND_CHOICE, f"{family} {context}"))),
            )
            for (channel, family, _), axes in families.items()
            if len(axes) == 3
        ]


def has_our_headings(header: list[str]) -> bool:
    """Such as the MATLAB toolbox has too. A unit in a heading makes it somebody else's."""
    return {"timestamp", *ACCEL_COLUMNS} <= {
        OURS.get(plain_name(it)) for it in header if not re.search(r"[(\[]", it)
    }


def recognise(header: list[str], options: ReadOptions) -> Columns:
    meanings = [meaning_of(heading) for heading in header]
    if has_our_headings(header):
        for place, plain in enumerate(map(plain_name, header)):
            if plain in CODE_COLUMNS or plain == "format":
                meanings[place] = Meaning(CODE_COLUMNS.get(plain, plain))
            elif OURS.get(plain) in BUTTON_COLUMNS:
                meanings[place] = Meaning(OURS[plain])
    for name, heading in options.columns:
        chosen, found = NAMED[name], place_of(heading, header)
        if heading and found is None:
            continue  # it may be in another table of the same export
        for place, meaning in enumerate(meanings):
            if place == found:
                unit = (meaning or meaning_of(f"{name} {header[place]}") or chosen).unit
                meanings[place] = chosen._replace(unit=unit, family=CHOSEN)
            elif meaning and meaning.family != CHOSEN and _gives_way(meaning, chosen):
                meanings[place] = None
    columns = Columns()
    for place, meaning in enumerate(meanings):
        if meaning:
            name = (
                header[place]
                if header[place] not in columns.places
                else f"{header[place]} (column {place + 1})"
            )
            columns.places[name], columns.meanings[name] = place, meaning
    return columns


def _gives_way(meaning: Meaning, chosen: Meaning) -> bool:
    return meaning.channel == chosen.channel or (meaning.channel == "g" and chosen.channel == "gyro")


def place_of(heading: str, header: list[str]) -> int | None:
    """By its exact heading, else by the heading in any case and without its unit, else by its number."""
    if not heading:
        return None
    if heading in header:
        return header.index(heading)
    if plain_name(heading) in (plain := [plain_name(it) for it in header]):
        return plain.index(plain_name(heading))
    return int(heading) - 1 if heading.isdecimal() and 0 < int(heading) <= len(header) else None


def is_header(rows: Rows, options: ReadOptions) -> bool:
    """A time, and a sensor's three axes or a position, with no number among the headings."""
    if len(rows[0]) < 3 or sum(bool(re.fullmatch(r"[-+]?[\d.,]+", cell)) for cell in rows[0]) > 1:
        return False
    columns = recognise(rows[0], options)
    timed = columns.of("time") or columns.of("gps time")
    return bool(timed and (columns.triples("") or (columns.of("lat") and columns.of("lon"))))


def full_header(sheet: Sheet) -> list[str]:
    """Where headings repeat, as in x, y, z, x, y, z, the row above says whose they are."""
    if [words(heading) for heading in sheet.header].count("x") < 2:
        return sheet.header
    named, last = [], ""
    for heading, group in zip_longest(sheet.header, sheet.above[: len(sheet.header)]):
        last = group or last
        named.append(f"{heading} {last}" if words(heading) in ("x", "y", "z") else heading)
    return named
