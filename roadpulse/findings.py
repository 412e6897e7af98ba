"""A finding: one JSON object, the same in a `.jsonl` file and over MQTT."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from roadpulse.errors import RoadpulseError

Kind = Literal["surface", "event", "manoeuvre", "roughness", "pass"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Name = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]
Latitude = Annotated[float, msgspec.Meta(ge=-90, le=90)]
Longitude = Annotated[float, msgspec.Meta(ge=-180, le=180)]
PathPoint = tuple[float, Latitude, Longitude]  # led by the drive's timestamp


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9A-Za-z_-]{1,64}/[0-9A-Za-z_-]{1,64}/[0-9]{1,9}\Z")]
    vehicle: Name | None
    model: Name
    kind: Kind
    label: Name | None
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] | None
    start: float
    end: float
    utc: float | None  # of `start`, in Unix seconds
    lat: Latitude | None  # of the middle
    lon: Longitude | None
    speed: float | None
    path: list[PathPoint] | None = None  # surface, roughness, pass
    severity: float | None = None  # event
    angle_deg: float | None = None  # manoeuvre, positive to the left
    sideways_m: float | None = None  # manoeuvre, positive to the left
    lane: int | None = None  # manoeuvre: lanes to the left of where the car joined the road
    lane_confidence: float | None = None
    value: float | None = None  # roughness: estimated IRI in m/km
    comfort_mps2: float | None = None  # roughness: ISO 2631 weighted acceleration
    assessed: list[Kind] | None = None  # pass
    starter: bool = False  # the starter model judged it, which knows only simulated roads
    last: bool = False  # on the `pass` that closes a complete run

    @property
    def drive(self) -> str:
        return self.id.split("/")[0]

    @property
    def run(self) -> str:
        return self.id.split("/")[1]

    @property
    def sequence(self) -> int:
        """Counts from 1, across all kinds, without holes."""
        return int(self.id.split("/")[2])


encode_finding = msgspec.json.Encoder().encode
decode_finding = msgspec.json.Decoder(Finding).decode


def encode_lines(findings: Iterable[Finding]) -> bytes:
    return msgspec.json.Encoder().encode_lines(findings)


def read_findings(path: Path) -> Iterator[Finding]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield decode_finding(line)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise RoadpulseError(
                    f"{path}, line {number}: not a finding ({error}). Give a .jsonl from `trainer classify`."
                ) from error
