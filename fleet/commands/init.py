from pathlib import Path

import click

from fleet.commands._advice import show_login, show_start
from fleet.commands._folder import PORT, database_option, fleet_option

FIRST_USER = "admin"


@click.command()
@click.option(
    "--host", required=True, metavar="NAME", help="The name or address by which cars reach the server."
)
@fleet_option
@database_option
@click.option("--port", type=PORT, help="For HTTPS. The default is 8443.")
@click.option("--broker-port", type=PORT, help="For MQTT over TLS. The default is 8883.")
@click.option("--listen", metavar="ADDRESS", help="The default is 0.0.0.0, which is every IPv4 address.")
def command(
    host: str, folder: Path, database: str, port: int | None, broker_port: int | None, listen: str | None
) -> None:
    """Set the server up for a real fleet: certificates, Mosquitto, a systemd unit and the first login.

    It may be repeated. The authority, the logins, the data and the options that are not given stay.
    """
    import shlex

    from fleet.handle import open_fleet
    from fleet.hosting.logins import add_user, users
    from fleet.hosting.setup import set_up
    from fleet.store.folder import Hosting

    with open_fleet(folder, create=True, database=database) as fleet:
        was_hosted = fleet.config.hosting is not None
        old = fleet.config.hosting or Hosting(host, "0.0.0.0", 8443, 8883)
        hosting = Hosting(
            host.lower(), listen or old.listen, port or old.port, broker_port or old.broker_port
        )
        set_up(fleet, hosting)
        click.echo(f"Set up in {fleet.folder.root}, for {hosting.url} and {hosting.broker_url}\n")
        if not users(fleet):
            show_login(fleet, FIRST_USER, add_user(fleet, FIRST_USER))
        click.echo(f"Add a car:  road-fleet enroll NAME --folder {shlex.quote(str(fleet.folder.root))}")
        show_start(fleet)
        if was_hosted and (old.url, old.broker_url) != (hosting.url, hosting.broker_url):
            click.echo(f"Enrolled cars still call {old.url} and {old.broker_url}.")
            click.echo("If those no longer lead here, change `server.url` and `broker.url` on their cards.")
