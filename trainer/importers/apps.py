"""What particular apps add to their tables: a start time, and the sign of gravity."""

import re

import numpy as np

from roadpulse.errors import RoadpulseError
from roadpulse.tables.sheets import Sheet, find_sheets
from roadpulse.tables.sources import Source
from roadpulse.tables.table import Table, plain_name
from trainer.importers.columns import CODE_COLUMNS, has_our_headings
from trainer.importers.recording import Recording

# For each app: a heading that only it writes, and where its accelerations point at rest.
SIGNATURES = {
    "Sensor Logger": (r"seconds_elapsed", None),
    "phyphox": (r"time \(s\)\n.*\b[xyz] \(m/s\^2\)", "up"),
    "AndroSensor": (r"time since start in ms", "up"),
    "Physics Toolbox": (r"\bgfx\b", None),
    "SensorLog": (r"accelerometeraccelerationx|motionuseraccelerationx", "down"),
    "Core Motion table": (r"user_?acceleration", "down"),
}


def identify(sheets: list[Sheet], recording: Recording) -> None:
    header = [heading for sheet in sheets for heading in sheet.header]
    if has_our_headings(header):
        has_codes = any(plain_name(heading) in CODE_COLUMNS for heading in header)
        recording.format, recording.gravity = "MATLAB toolbox" if has_codes else "Roadpulse", "up"
        return
    for app, (pattern, gravity) in SIGNATURES.items():
        if re.search(pattern, "\n".join(header), re.I):
            recording.format, recording.gravity = app, gravity
            return


def read_metadata(sources: list[Source], recording: Recording) -> None:
    """Call it once the channels are read."""
    if recording.format == "Sensor Logger" and (table := _table(sources, "platform", "standardisation")):
        standardised = "standardisation" in table and str(table.cells["standardisation"][0]).lower() == "true"
        recording.gravity = (
            "down" if table.text("platform")[0].lower() == "ios" and not standardised else "up"
        )
    if recording.format == "phyphox" and (
        table := _table(sources, "system time", "experiment time", "event")
    ):
        _date_phyphox(table, recording)


def _table(sources: list[Source], required: str, *others: str) -> Table | None:
    for source in sources:
        try:
            for sheet in find_sheets(source, lambda rows: required in map(str.lower, rows[0])):
                header = [heading.lower() for heading in sheet.header]
                places = {name: header.index(name) for name in (required, *others) if name in header}
                return Table.join(list(sheet.pieces(places)))
        except RoadpulseError:
            continue  # the samples are worth having without it
    return None


def _date_phyphox(table: Table, recording: Recording) -> None:
    """Its clock stands still during a pause, so each start has an offset of its own."""
    if "event" not in table or "experiment time" not in table:
        return
    starts = (table.text("event").str.to_uppercase() == "START").to_numpy()
    began_s = table.numbers("experiment time")[starts]
    offsets_s = np.maximum.accumulate(table.numbers("system time")[starts] - began_s)
    for channel in recording.channels if len(began_s) else ():
        run = np.maximum(np.searchsorted(began_s, channel.time_s, side="right") - 1, 0)
        channel.time_s, channel.clock = np.round(channel.time_s + offsets_s[run], 6), "utc"
