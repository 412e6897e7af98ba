"""The `--settings` and `--state` options, which reach a command as `paths`."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from logger.paths import Paths


def paths_options(function: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--settings",
        type=click.Path(dir_okay=False, path_type=Path),
        help=f"The settings file. [default: {Paths().settings}, or roadpulse.toml under --state]",
    )
    @click.option(
        "--state",
        type=click.Path(file_okay=False, path_type=Path),
        help=f"Keep everything in this folder. [default: {Paths().state}]",
    )
    @functools.wraps(function)
    def with_paths(settings: Path | None, state: Path | None, **options: Any) -> None:
        paths = Paths.under(state) if state else Paths()
        function(paths=replace(paths, settings=settings.resolve()) if settings else paths, **options)

    return with_paths
