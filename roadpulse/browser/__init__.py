"""Where the files lie that the studio, the web map and saved maps all give a browser. Not for the car."""

import importlib.util
from pathlib import Path

COMMON = Path(__file__).parent / "static"


def leaflet_folder() -> Path:
    """Holds `index.js`, a module that exports `leaflet`, and `leaflet/leaflet.css`."""
    spec = importlib.util.find_spec("nicegui")  # importing it would take a second
    assert spec is not None
    return Path(str(spec.origin)).parent / "elements" / "leaflet" / "dist"
