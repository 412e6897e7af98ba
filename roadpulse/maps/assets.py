"""Browser libraries, found inside the NiceGUI package without importing it."""

import importlib.util
from pathlib import Path


def leaflet_folder() -> Path:
    """Holds `index.js`, a module that exports `leaflet`, and `leaflet/leaflet.css`."""
    spec = importlib.util.find_spec("nicegui")
    assert spec is not None
    return Path(str(spec.origin)).parent / "elements" / "leaflet" / "dist"
