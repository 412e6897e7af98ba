import click

from logger.commands._paths import paths_options
from logger.paths import Paths


@click.command()
@click.argument("drives", nargs=-1, metavar="[DRIVE]...")
@paths_options
def command(drives: tuple[str, ...], paths: Paths) -> None:
    """Send findings and uploads again.

    A DRIVE is a folder's name, its number or its id. With none, every drive on the card is sent.
    """
    from logger.courier.resend import ask_to_resend

    count = len(ask_to_resend(paths, drives))
    click.echo(f"{count} drive{'s' * (count != 1)} will be sent again once the logger has a network.")
