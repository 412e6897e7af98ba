from pathlib import Path

import click

from fleet.commands._folder import fleet_option


@click.command()
@click.argument("name")
@click.option(
    "--settings",
    type=click.Path(dir_okay=False, path_type=Path),
    default="roadpulse.toml",
    show_default=True,
    help="The car's settings, as from `trainer setup`. It is made if it is not there.",
)
@fleet_option
def command(name: str, settings: Path, folder: Path) -> None:
    """Let a car in, and add its credentials to its settings. Its earlier ones stop working."""
    from fleet.handle import open_fleet
    from fleet.hosting.vehicles import enroll
    from roadpulse.settings import load_settings

    with open_fleet(folder) as fleet:
        was_enrolled = enroll(fleet, name, settings)
    click.echo(f"{name} is enrolled. Copy {settings} to the boot partition of its card, as roadpulse.toml.")
    if was_enrolled:
        click.echo("It was enrolled before, and is shut out until its card has these settings.")
    if not load_settings(settings)[0].wifi:
        click.echo(f"It has no WiFi yet. Add one: trainer setup {name} --settings CARD --wifi NAME PASSWORD")
