"""Tries the broker and the fleet server. To have neither in reach is normal in a car."""

from logger.courier.clock import needs_clock
from logger.doctor.verdicts import Verdict
from roadpulse.archive import Archive, UnreachableError
from roadpulse.errors import RoadpulseError
from roadpulse.mqtt import Connection
from roadpulse.settings.links import Broker, Server

WAITS = "What is to be sent waits on the card."
NO_CLOCK = "Not tried, because TLS needs the time, which neither GPS nor NTP has given yet."


def judge_broker(broker: Broker, clock_is_set: bool) -> Verdict:
    if not broker.url:
        return Verdict("ok", "Broker", "None is set: findings stay beside their drives.")
    if needs_clock(broker.url) and not clock_is_set:
        return Verdict("WARN", "Broker", NO_CLOCK)
    connection = None
    try:
        connection = Connection(broker)  # under an id of its own, so the courier stays connected
        with connection:
            return Verdict("ok", "Broker", f"{broker.url} takes the login.")
    except RoadpulseError as error:
        if connection and not connection.refused:
            return Verdict("WARN", "Broker", f"{error} {WAITS}")
        return Verdict("FAIL", "Broker", str(error))


def judge_server(server: Server, clock_is_set: bool) -> Verdict:
    if not server.url:
        return Verdict("ok", "Server", "None is set: fetch drives with `trainer pull`.")
    if needs_clock(server.url) and not clock_is_set:
        return Verdict("WARN", "Server", NO_CLOCK)
    try:
        with Archive(server) as archive:
            return Verdict(
                "ok", "Server", f"{server.url} holds {len(archive.drives())} of this car's drives."
            )
    except UnreachableError as error:
        return Verdict("WARN", "Server", f"{error} {WAITS}")
    except RoadpulseError as error:
        return Verdict("FAIL", "Server", str(error))
