from typing import TYPE_CHECKING

import click

from trainer.commands._reading import reads_drives

if TYPE_CHECKING:
    from trainer.drives import Drive


def _reassignments(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} has no '='. Write it as in 3=pothole.")
    return [value.partition("=")[::2] for value in values]


def _shifts(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> object:
    pairs = [value.rpartition("=")[::2] for value in values]
    try:
        return [(which or "all", float(seconds.strip().removesuffix("s"))) for which, seconds in pairs]
    except ValueError:
        raise click.BadParameter("give seconds with a decimal point, as in -0.5 or pothole=-0.5.") from None


@click.command()
@click.option(
    "--reassign",
    multiple=True,
    callback=_reassignments,
    metavar="WHICH=LABEL",
    help="Give them another label.",
)
@click.option(
    "--shift",
    multiple=True,
    callback=_shifts,
    metavar="[WHICH=]SECONDS",
    help="Move them, or everything. Negative is earlier.",
)
@click.option("--drop", multiple=True, metavar="WHICH", help="Remove them. Their time becomes unknown.")
@reads_drives
def command(
    drives: list["Drive"],
    reassign: list[tuple[str, str]],
    shift: list[tuple[str, float]],
    drop: tuple[str, ...],
) -> None:
    """List, reassign, shift or drop the presses and spans of each DRIVE.

    WHICH is a number from the list, a range such as 3-7, a label, a kind, `presses` or `all`; join several
    with commas. Changes go to NAME.labels.csv beside the drive. Delete that file to have the buttons back.
    """
    from trainer.relabel import Edits, listing, relabel

    for drive, spans in zip(drives, relabel(drives, Edits(reassign, shift, drop)), strict=True):
        click.echo("\n".join(listing(drive, spans)))
