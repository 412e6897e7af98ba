"""`trainer inspect`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trainer.commands._reading import for_each, reads_drives

if TYPE_CHECKING:
    from trainer.drives import Drive


@click.command("inspect")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each drive.")
@click.option("--model", type=Path, help="Judge the channels for this model, not the starter model.")
@reads_drives
def command(drives: list["Drive"], as_json: bool, model: Path | None) -> None:
    """Tell what was read from a drive, and whether it is fit to use."""
    import msgspec

    from roadpulse.model import Model
    from trainer.inspection import describe, inspect_drive

    loaded = Model.load(model) if model else None
    show = msgspec.json.encode if as_json else describe
    for_each(drives, lambda drive: click.echo(show(inspect_drive(drive, loaded))))
