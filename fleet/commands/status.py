from pathlib import Path

import click

from fleet.commands._advice import counted, missing_roads
from fleet.commands._folder import fleet_option

SHOWN_ASIDE = 10


@click.command()
@fleet_option
def command(folder: Path) -> None:
    """Show what the server holds, its vehicles, and the newest messages that it set aside."""
    import time

    from fleet import queries
    from fleet.handle import open_fleet

    def when(utc: float | None) -> str:
        return "never" if utc is None else time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(utc))

    with open_fleet(folder) as fleet:
        totals = queries.overview(fleet)
        click.echo(
            f"{counted(totals.segments, 'segment')}, {counted(totals.drives, 'drive')}, "
            f"{counted(totals.findings, 'finding')}, {counted(totals.waiting, 'task')} waiting, "
            f"{counted(totals.set_aside, 'message')} set aside"
        )
        click.echo(missing_roads(fleet), nl=False)
        for each in queries.vehicles(fleet):
            notes = [counted(each.drives, "drive"), f"last contact {when(each.last_contact_utc)}"]
            notes += ["revoked"] * each.revoked + ["broken sensor"] * each.broken
            notes += [f"{each.undated:,} findings without a believable time"] * bool(each.undated)
            click.echo(f"{each.name}: {', '.join(notes)}")
        for message in queries.set_aside(fleet, SHOWN_ASIDE):
            click.echo(f"{when(message.utc)} {message.topic}: {message.reason}: {message.beginning[:60]!r}")
