"""`trainer inspect`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trainer.commands._fitting import model_option
from trainer.commands._reading import for_each, reads_drives

if TYPE_CHECKING:
    from trainer.drives import Drive


@click.command("inspect")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each drive.")
@model_option
@reads_drives
def command(drives: list["Drive"], as_json: bool, model_file: Path | None) -> None:
    """Tell what was read from a drive, and whether it is fit to use."""
    import msgspec

    from trainer.classify import load_model
    from trainer.inspection import describe, inspect_drive

    model = load_model(model_file)
    show = msgspec.json.encode if as_json else describe
    for_each(drives, lambda drive: click.echo(show(inspect_drive(drive, model))))
