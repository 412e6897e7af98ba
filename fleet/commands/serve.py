from pathlib import Path

import click

from fleet.commands._advice import missing_roads
from fleet.commands._folder import PORT, database_option, fleet_option

DEFAULT_PORT, DEFAULT_BROKER_PORT = 8000, 1883


@click.command()
@fleet_option
@database_option
@click.option("--port", type=PORT, help=f"Of the map, before `init`. The default is {DEFAULT_PORT}.")
@click.option(
    "--broker-port", type=PORT, help=f"Of the embedded broker. The default is {DEFAULT_BROKER_PORT}."
)
@click.option("--broker", metavar="URL", help="A broker that you already run, in place of the embedded one.")
@click.option(
    "--login",
    nargs=2,
    metavar="USER PASSWORD",
    envvar="ROADPULSE_BROKER_LOGIN",
    show_envvar=True,
    help="At that broker.",
)
@click.option(
    "--only", type=click.Choice(["work"]), help="Be one more worker for a server that runs elsewhere."
)
def command(
    folder: Path,
    database: str,
    port: int | None,
    broker_port: int | None,
    broker: str | None,
    login: tuple[str, str] | None,
    only: str | None,
) -> None:
    """Take in findings and drives, and serve the map.

    It serves only this machine until `init` has given it TLS and logins.
    """
    import logging
    import signal
    import threading

    from fleet.derive.worker import working
    from fleet.handle import open_fleet
    from fleet.serving import serving
    from roadpulse.settings.links import Broker

    logging.basicConfig(format="%(asctime)s %(message)s")
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with open_fleet(folder, create=bool(database) or not only, database=database) as fleet:
        if only:
            with working(fleet):
                click.echo(f"Working on {fleet.database.name}")
                stopping.wait()
            return
        if not fleet.config.hosting:
            port, broker_port = port or DEFAULT_PORT, broker_port or DEFAULT_BROKER_PORT
        advice = missing_roads(fleet)  # now, since a server that is up must outlast its database
    given = Broker(broker, *(login or ())) if broker else None
    with serving(
        folder, port=port or 0, broker_port=broker_port or 0, broker=given, worker_apart=True
    ) as server:
        click.echo(f"Map:    {server.url}\nBroker: {server.broker_url}\nData:   {server.fleet.folder.root}")
        click.echo(advice, nl=False)
        stopping.wait()
