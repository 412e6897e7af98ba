"""Reading a road network from whichever file the city has."""

from pathlib import Path

from fleet.roads.network import Network
from roadpulse.errors import RoadpulseError

OSM_ENDINGS = (".pbf", ".osm", ".osm.gz", ".osm.bz2")


def read_network(
    path: Path,
    id_column: str | None = None,
    name_column: str | None = None,
    oneway_column: str | None = None,
    layer: str | None = None,
    crs: str | None = None,
) -> Network:
    """The options are for centrelines. Columns that are not named are looked for under their usual names."""
    path.stat()  # a missing file gets the usual message
    if path.name.lower().endswith(OSM_ENDINGS):
        from fleet.roads.osm import read_osm

        network = read_osm(path)
    else:
        from fleet.roads.centrelines import read_centrelines

        columns = {"id": id_column, "name": name_column, "oneway": oneway_column}
        network = read_centrelines(path, columns, layer, crs)
    if not len(network):
        raise RoadpulseError(f"{path}: no road is longer than a metre. Check its coordinate system.")
    return network
