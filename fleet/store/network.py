"""The road network, which is stored whole and loaded once for each process."""

import sqlalchemy as sa

from fleet.handle import Fleet
from fleet.roads import Matcher, Network
from fleet.store.blobs import blob_version, read_blob

NETWORK = "network"


def network_of(fleet: Fleet, connection: sa.Connection) -> Network | None:
    def load(_: object) -> Network | None:
        body = read_blob(connection, NETWORK)
        return None if body is None else Network.from_bytes(body)

    return fleet.kept(NETWORK, blob_version(connection, NETWORK), load)


def matcher_of(fleet: Fleet, connection: sa.Connection) -> Matcher | None:
    network = network_of(fleet, connection)
    return None if network is None else fleet.kept("matcher", network, lambda _: Matcher(network))
