from pathlib import Path

import click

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
            f"{totals.segments:,} segments, {totals.drives:,} drives, {totals.findings:,} findings, "
            f"{totals.waiting:,} tasks waiting, {totals.set_aside:,} messages set aside"
        )
        for each in queries.vehicles(fleet):
            notes = [f"{each.drives:,} drives", f"last contact {when(each.last_contact_utc)}"]
            notes += ["revoked"] * each.revoked + ["broken sensor"] * each.broken
            notes += [f"{each.undated:,} findings without a believable time"] * bool(each.undated)
            click.echo(f"{each.name}: {', '.join(notes)}")
        for message in queries.set_aside(fleet, SHOWN_ASIDE):
            click.echo(f"{when(message.utc)} {message.topic}: {message.reason}: {message.beginning[:60]!r}")
