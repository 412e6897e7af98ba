"""`trainer import`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trainer.commands._reading import for_each, reads_drives

if TYPE_CHECKING:
    from trainer.drives import Drive


@click.command("import")
@click.option(
    "--out", type=Path, default=".", help="A folder, or NAME.csv.gz for one drive.", show_default=True
)
@reads_drives
def command(drives: list["Drive"], out: Path) -> None:
    """Convert drives and their labels to Roadpulse's own format."""
    from trainer.importers.convert import import_drive, names_a_file

    if names_a_file(out) and len(drives) > 1:
        raise click.UsageError(f"{out} can hold one drive, not {len(drives)}. Give --out a folder.")
    for_each(drives, lambda drive: click.echo(f"{drive.path} -> {import_drive(drive, out)}"))
