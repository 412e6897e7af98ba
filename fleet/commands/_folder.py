"""The options that say which server a command works on."""

from pathlib import Path

import click

from roadpulse.cli import home

fleet_option = click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="ROADPULSE_FLEET",
    show_envvar=True,
    default=lambda: home() / "fleet",
    help="The server's folder. The default is `fleet` among the user's Roadpulse files.",
)
database_option = click.option(
    "--database",
    metavar="URL",
    default="",
    envvar="ROADPULSE_DATABASE",
    show_envvar=True,
    help="A PostgreSQL URL for a new server, which remembers it. The default is SQLite.",
)
PORT = click.IntRange(1, 65535)
