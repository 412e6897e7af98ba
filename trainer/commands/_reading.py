"""The DRIVE argument and the options for reading it, shared by every command that takes drives."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from roadpulse.errors import RoadpulseError
from trainer.importers import options as reading


def _pairs(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> reading.Pairs:
    items = [item for value in values for item in ([value] if value.count("=") == 1 else value.split(","))]
    for item in items:
        if "=" not in item:
            raise click.BadParameter(f"{item!r} has no '='.")
    return tuple((item.partition("=")[0].strip(), item.partition("=")[2].strip()) for item in items)


def _pairs_option(*names: str, metavar: str, help: str) -> Any:
    return click.option(*names, multiple=True, callback=_pairs, metavar=metavar, help=help)


def _choice(name: str, choices: Any, help: str) -> Any:
    return click.option(name, type=click.Choice(list(choices), case_sensitive=False), help=help)


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OPTIONS = (
    _pairs_option(
        "--column", "columns", metavar="NAME=HEADING", help="Which column is which, as in x-accel=ax."
    ),
    _choice("--time-unit", reading.TIME_UNITS, "Of the time column."),
    _choice("--accel-unit", reading.ACCEL_UNITS, "Of the accelerations."),
    _choice("--gyro-unit", reading.GYRO_UNITS, "Of the rotation rates."),
    _choice("--speed-unit", reading.SPEED_UNITS, "Of the speed."),
    _choice("--gravity", ("up", "down"), "Where accelerations point at rest: up on Android, down on iOS."),
    _choice("--add-gravity", reading.UP_AXES, "The axis that pointed up, for a file without gravity."),
    _choice("--date-order", ("day-first", "month-first"), "Of dates such as 01/02/2024."),
    click.option(
        "--utc-offset",
        "utc_offset_h",
        type=click.FloatRange(-14, 14),
        metavar="HOURS",
        help="How far the file's local times are ahead of UTC.",
    ),
    click.option("--start", metavar="TIME", help="Of a file without dates, as in 2024-02-01T13:45:00+01:00."),
    click.option("--gpx", type=FILE, help="The track for a file without positions."),
    click.option("--events", type=FILE, help="The JSON events of a Blind Motion log."),
    _pairs_option("--surface-codes", metavar="CODE=LABEL,...", help="Names for a toolbox file's m codes."),
    _pairs_option("--event-codes", metavar="CODE=LABEL,...", help="Names for a toolbox file's e codes."),
)


def reads_drives(function: Callable[..., Any]) -> Callable[..., Any]:
    """Put it directly above the function, which gets `drives: list[Drive]`.

    The drives print their notes to standard error as they are read, in this process or a worker.
    """

    @functools.wraps(function)
    def opened(paths: tuple[Path, ...], **arguments: Any) -> Any:
        from trainer.drives import open_drives

        chosen = {field.name: arguments.pop(field.name) for field in dataclasses.fields(reading.ReadOptions)}
        return function(drives=open_drives(paths, reading.ReadOptions(**chosen), tell), **arguments)

    for option in reversed(OPTIONS):
        opened = option(opened)
    return click.argument("paths", metavar="DRIVE...", nargs=-1, required=True, type=Path)(opened)


def tell(note: str) -> None:
    click.echo(note, err=True)


def for_each(drives: list[Any], work: Callable[[Any], None]) -> None:
    """A bad drive is reported and sets the exit status, but does not end the batch."""
    failed = False
    for drive in drives:
        try:
            work(drive)
        except RoadpulseError as error:
            click.ClickException(str(error)).show()
            failed = True
    if failed:
        raise click.exceptions.Exit(1)
