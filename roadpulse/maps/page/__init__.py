"""A map as one HTML file, which needs no network."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2
import msgspec

from roadpulse.browser import COMMON, leaflet_folder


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


def map_page(title: str, overlays: Sequence[Overlay], note: str = "") -> str:
    """Later overlays lie on top."""
    loader = jinja2.FileSystemLoader([Path(__file__).parent, COMMON, leaflet_folder()])
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("map.html")
    modules = {name: COMMON / f"{name}.js" for name in ("dom", "maps", "words")}
    modules["leaflet"] = leaflet_folder() / "index.js"
    return template.render(
        title=title,
        note=note,
        overlays=msgspec.to_builtins(overlays),
        icon=_inside(COMMON / "icon.svg", "image/svg+xml"),
        imports={name: _inside(path, "text/javascript") for name, path in modules.items()},
    )


def _inside(path: Path, media_type: str) -> str:
    """An address that holds the file itself."""
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"
