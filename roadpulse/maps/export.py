"""Findings to a file of any supported type. Only the chosen writer's libraries are loaded."""

from collections.abc import Iterable
from pathlib import Path

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file, replacing
from roadpulse.findings import Finding, encode_finding

EXTENSIONS = (".jsonl", ".csv", ".geojson", ".gpkg", ".kml", ".shp", ".html")


def export_findings(findings: Iterable[Finding], path: Path) -> None:
    """A `.jsonl` is written as the findings come; the other types hold them all in memory."""
    extension = path.suffix.lower()
    if extension not in EXTENSIONS:
        raise RoadpulseError(f"{path}: no such export. End the name in one of {' '.join(EXTENSIONS)}.")
    if extension == ".jsonl":
        with replacing(path) as file:
            file.writelines(encode_finding(finding) + b"\n" for finding in findings)
    elif extension == ".html":
        from roadpulse.maps.finding_map import findings_page

        replace_file(path, findings_page(path.stem, list(findings)).encode())
    else:
        from roadpulse.maps.finding_layers import layers_of
        from roadpulse.maps.layers import write_layers

        write_layers(path, layers_of(list(findings)), for_excel=False)
