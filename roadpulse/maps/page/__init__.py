"""A map as one HTML file, which needs no network."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2
import msgspec

from roadpulse.maps.assets import leaflet_folder


class Mark(msgspec.Struct, array_like=True):
    points: list[tuple[float, float]]  # latitude and longitude: one for a dot, none if the place is unknown
    lines: list[str]  # of its pop-up


class Group(msgspec.Struct):
    name: str
    colour: str
    marks: list[Mark]


class Overlay(msgspec.Struct):
    title: str
    groups: list[Group]
    shown: bool = True
    rival: str | None = None  # of overlays with the same rival, one is shown at a time
    backdrop: bool = False  # thin, and not to be clicked


def map_page(title: str, overlays: Sequence[Overlay]) -> str:
    """Later overlays lie on top."""
    loader = jinja2.FileSystemLoader([Path(__file__).parent])
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("map.html")
    return template.render(
        title=title,
        overlays=msgspec.to_builtins(overlays),
        leaflet_css=(leaflet_folder() / "leaflet" / "leaflet.css").read_text(encoding="utf-8"),
        leaflet_base64=base64.b64encode((leaflet_folder() / "index.js").read_bytes()).decode(),
    )
