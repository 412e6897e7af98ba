from pathlib import Path

import click


@click.command()
@click.argument("car", required=False)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="card.html",
    show_default=True,
    help="The page to write.",
)
def command(car: str | None, out: Path) -> None:
    """Make the passenger's printable card of button presses and LED codes.

    CAR is a vehicle's name or a settings file. Without it: roadpulse.toml here, else your only car, else the
    default lists.
    """
    from trainer.card import settings_of, write_card

    write_card(out, settings_of(car))
    click.echo(f"Wrote {out}. Open it in a browser and print it.")
