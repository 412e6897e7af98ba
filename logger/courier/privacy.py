"""Keeps the privacy zones out of all that the car sends.

Tracks that all stop at one circle point to its centre. So the circle that is really hidden is larger,
and shifted by a secret that stays on the card. Speeds and turns would lead back from its edge, so they
are left out with the positions. So would a count of what was left out, so what remains is numbered anew.
"""

import gzip
import hmac
import math
import secrets
from collections.abc import Sequence

import msgspec
import numpy as np

from logger.paths import Paths
from roadpulse.arrays import Bools, Floats
from roadpulse.drive import COLUMNS, GPS_COLUMNS, whole_members
from roadpulse.files import replace_file
from roadpulse.findings import Finding
from roadpulse.geo import METRES_PER_DEGREE, distance_m
from roadpulse.samples import Samples, parse_recorded_rows
from roadpulse.settings.links import EVERYWHERE, Zone

SHIFT = 0.5  # of the radius, at most; the radius grows by as much
GPS_ERROR_M = 20.0
VOUCHED_S = 1.5  # a fix speaks for the rows so near to it
SECRET_BYTES = 32


def card_secret(paths: Paths) -> bytes:
    path = paths.state / "secret"
    if not path.exists() or path.stat().st_size != SECRET_BYTES:
        replace_file(path, secrets.token_bytes(SECRET_BYTES), mode=0o600)
    return path.read_bytes()


def _disguised(zone: Zone, secret: bytes) -> Zone:
    # The same from one day to the next, or the circles could be averaged.
    draw = hmac.digest(secret, f"{zone.lat:.2f} {zone.lon:.2f} {zone.radius_m:.0f}".encode(), "sha256")
    share, turn = (int.from_bytes(part) / 2**32 for part in (draw[:4], draw[4:8]))
    shift_deg = SHIFT * zone.radius_m * math.sqrt(share) / METRES_PER_DEGREE
    return Zone(
        zone.lat + shift_deg * math.cos(math.tau * turn),
        zone.lon + shift_deg * math.sin(math.tau * turn) / max(math.cos(math.radians(zone.lat)), 0.01),
        (1 + SHIFT) * zone.radius_m + GPS_ERROR_M,
    )


class Privacy:
    def __init__(self, zones: Sequence[Zone], secret: bytes) -> None:
        # When zones are in doubt, all is held rather than blanked: it can still go once they are mended.
        self.holds_all = any(not math.isfinite(zone.radius_m) for zone in zones)
        self._circles = [EVERYWHERE] if self.holds_all else [_disguised(zone, secret) for zone in zones]
        # Other zones give other numbers, so they name another run.
        digest = hmac.digest(secret, msgspec.json.encode(sorted(map(repr, zones))), "sha256")
        self.tag = f"-{digest.hex()[:6]}" if zones else ""

    def hides(self, lat: Floats, lon: Floats) -> Bools:
        hidden = np.zeros(np.shape(lat), dtype=bool)
        for circle in self._circles:
            hidden |= distance_m(circle.lat, circle.lon, lat, lon) <= circle.radius_m
        return hidden

    def finding(self, finding: Finding) -> Finding | None:
        """None if it touches a zone, or may. The run's last must arrive, so it becomes an empty pass."""
        if not self._circles:
            return finding
        places = [point[1:] for point in finding.path or []]
        if finding.lat is not None and finding.lon is not None:
            places.append((finding.lat, finding.lon))
        if places and not self.hides(*np.transpose(places)).any():
            return finding
        if not finding.last:
            return None
        unknown = dict.fromkeys(("label", "confidence", "utc", "lat", "lon", "speed"))
        known = {"id": finding.id, "vehicle": finding.vehicle, "model": finding.model, "last": True}
        empty = {"kind": "pass", "start": 0, "end": 0, "path": [], "assessed": []}
        return msgspec.convert(unknown | known | empty, Finding)

    def chunk(self, data: bytes) -> bytes:
        """The chunk itself if all of it may leave, and nothing if none may. Always the same bytes."""
        if not self._circles:
            return data
        members = list(whole_members(data))  # what follows them cannot be checked, so it stays
        lines = b"".join(text for text, _ in members).splitlines(keepends=True)
        rows = [line for line in lines if line[:1].isdigit()]
        if not rows:
            return b""
        samples = parse_recorded_rows(b"".join(rows))
        outside = self._outside(samples)
        if outside.all():
            return data[: members[-1][1]]
        # A press inside a zone changes the labels beyond it, so its two edges go, without the GPS.
        changes = np.diff(samples.buttons, axis=0).any(axis=1)
        edges = np.append(changes, False) | np.append(False, changes)
        edges[[0, -1]] |= samples.buttons[[0, -1]].any(axis=1)
        kept = [
            rows[row] if outside[row] else _without_gps(rows[row]) for row in np.flatnonzero(outside | edges)
        ]
        header = ",".join(COLUMNS).encode() + b"\n"
        return gzip.compress(b"".join([header, *kept]), compresslevel=6, mtime=0) if kept else b""

    def _outside(self, samples: Samples) -> Bools:
        """Rows with a fix near them, and no hidden fix just before or after."""
        fixes = np.flatnonzero(np.isfinite(samples.lat) & np.isfinite(samples.lon))
        if not len(fixes):
            return np.zeros(len(samples), dtype=bool)
        hidden, fix_s = self.hides(samples.lat[fixes], samples.lon[fixes]), samples.time_s[fixes]
        following = np.searchsorted(fixes, np.arange(len(samples)))
        before, after = np.maximum(following - 1, 0), np.minimum(following, len(fixes) - 1)
        nearest_s = np.minimum(abs(samples.time_s - fix_s[before]), abs(samples.time_s - fix_s[after]))
        return np.asarray(~hidden[before] & ~hidden[after] & (nearest_s <= VOUCHED_S))


def _without_gps(row: bytes) -> bytes:
    cells = zip(COLUMNS, row.split(b","), strict=True)
    return b",".join(b"" if name in GPS_COLUMNS else cell for name, cell in cells)
