"""A form's answers go through the commands' own parsers, so the two cannot come to differ."""

import os
import shlex
import subprocess
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

import click

from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path, write_labels
from roadpulse.labels import Span
from trainer.commands import fit
from trainer.drives import Drive, ReadOptions, write_drive_file
from trainer.fitting.options import Options
from trainer.importers.convert import import_drive
from trainer.studio.folder import COMPANION_SUFFIXES, SAID, Folder, free_path
from trainer.studio.opened import known_drive

Answers = Mapping[str, Sequence[str]]  # by the option's name in Python
READING = [field.name for field in fields(ReadOptions)]
FITTING = [name for name in Options.__struct_fields__ if name != "vehicles"]  # the drives are named instead
OPTIONS = {it.name: it for it in fit.command.params if isinstance(it, click.Option)}


def _parse(answers: Answers, allowed: Collection[str]) -> tuple[list[str], dict[str, Any]]:
    """The words of a command line, and the values that the command takes from them."""
    if unknown := answers.keys() - allowed:
        raise RoadpulseError(f"There is no option {min(unknown)!r}. Reload the page.")
    words = [f"{OPTIONS[name].opts[0]}={value}" for name, values in answers.items() for value in values]
    parser = click.Command("fit", params=[OPTIONS[name] for name in allowed])
    try:
        values = parser.make_context("fit", list(words)).params
    except click.ClickException as error:
        raise RoadpulseError(error.format_message()) from error
    return words, {name: value for name, value in values.items() if value is not None}


def fit_options(answers: Answers, drives: Sequence[str], out: str) -> tuple[Options, str]:
    """With the command that fits the same model when it is run in the folder."""
    words, values = _parse(answers, FITTING)
    paths = [f"./{key}" if key.startswith(("-", "~")) else key for key in drives]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return Options(**values), join(["trainer", "fit", *paths, *words, f"--out={out}"])


def reading_questions() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "flag": option.opts[0],
            "help": option.help,
            "example": option.metavar,
            "choices": option.type.choices if isinstance(option.type, click.Choice) else None,
            "is_file": isinstance(option.type, click.Path),
        }
        for name, option in OPTIONS.items()
        if name in READING
    ]


def import_with(folder: Folder, key: str, answers: Answers) -> str:
    """Writes a copy that needs no options, which stands for the file from then on. Gives its key."""
    files = {
        name: [str(folder.file(it, COMPANION_SUFFIXES)) for it in answers[name]]
        for name in answers.keys() & {"gpx", "events"}
    }
    drive = Drive(folder.drive(key), ReadOptions(**_parse({**answers, **files}, READING)[1]))
    target = free_path(folder.path("imported"), drive.name, ".csv.gz")
    if spans := _labels_on_new_clock(drive):
        target.parent.mkdir(exist_ok=True)
        write_drive_file(target, drive.blocks())
        write_labels(labels_path(target), spans)
    else:
        import_drive(drive, target)
    with folder.remarking(key) as old:
        old.imported_as = folder.key(target)
    with folder.remarking(folder.key(target)) as new:
        for name in SAID:
            setattr(new, name, getattr(old, name))
    return folder.key(target)


def _labels_on_new_clock(drive: Drive) -> list[Span]:
    """Labels made before an answer such as `--start` changed the times must stay with their samples."""
    if not labels_path(drive.path).exists():
        return []
    try:
        before = known_drive(drive.path)
        spans, old = before.labels(), before.reading
    except RoadpulseError:  # the labels were not made on the file as it was read before
        return []
    new = drive.reading
    stretch = (new.last_s - new.first_s) / (old.last_s - old.first_s or 1)

    def moved(time_s: float) -> float:
        return round(new.first_s + (time_s - old.first_s) * stretch, 3)

    return [span._replace(start=moved(span.start), end=moved(span.end)) for span in spans]
