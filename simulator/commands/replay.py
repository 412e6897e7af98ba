from pathlib import Path
from typing import TYPE_CHECKING

import click

from trainer.commands._reading import reads_drives

if TYPE_CHECKING:
    from trainer.drives import Drive

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option(
    "--state",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The emulated car's card. Drives are recorded under drives/ in it.",
)
@click.option("--settings", type=FILE, help="The settings file. [default: roadpulse.toml under --state]")
@click.option(
    "--speed",
    type=click.FloatRange(0, min_open=True),
    metavar="X",
    help="Times real time. [default: as fast as it can]",
)
@click.option("--model", type=FILE, help="A model to put on the card first.")
@click.option(
    "--broker", metavar="mqtt://HOST:PORT", help="In place of the settings' broker. Their login stays."
)
@reads_drives
def command(
    drives: list["Drive"],
    state: Path,
    settings: Path | None,
    speed: float | None,
    model: Path | None,
    broker: str | None,
) -> None:
    """Run the real daemon on emulated chips that play each DRIVE."""
    import sys

    from simulator.replay import replay

    for drive in drives:
        with click.progressbar(
            length=100, label=drive.name, file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            done = replay(
                drive,
                state,
                settings_file=settings,
                model=model,
                broker=broker,
                speed=speed,
                progress=lambda share: bar.update(round(100 * share) - bar.pos),
            )
        for note in done.notes:
            click.echo(note, err=True)
        click.echo(f"Played {done.seconds / 60:.1f} min of {drive.name}.")
        for folder in done.drives:
            click.echo(f"Recorded {folder}")
