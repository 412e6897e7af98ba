import click

from logger.commands._paths import paths_options
from logger.paths import Paths


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print all readings as one JSON object.")
@paths_options
def command(paths: Paths, as_json: bool) -> None:
    """Show what the logger is doing, and what waits to be sent."""
    import msgspec

    from logger.doctor.status import describe, read_status

    status = read_status(paths)
    click.echo(msgspec.json.encode(status) if as_json else describe(status))
