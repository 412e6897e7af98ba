"""The sections of `roadpulse.toml` that say what leaves the car, and where it goes."""

import math
from typing import Annotated

from msgspec import Meta, Struct

Authority = Annotated[str, Meta(description="The certificate authority, as PEM. Empty takes the system's.")]


class Broker(Struct, frozen=True, forbid_unknown_fields=True):
    """The MQTT broker that takes findings and brings models."""

    url: Annotated[
        str,
        Meta(
            description="mqtt://HOST:PORT, or mqtts:// for TLS. Empty for none.",
            pattern=r"(?i)\A(mqtts?://[^\s/@]+/?)?\Z",
        ),
    ] = ""
    username: Annotated[str, Meta(description="Empty if the broker asks for no login.")] = ""
    password: Annotated[str, Meta(description="That login's password.")] = ""
    ca_pem: Authority = ""


class Server(Struct, frozen=True, forbid_unknown_fields=True):
    """The fleet server. `road-fleet enroll` fills this in."""

    url: Annotated[
        str,
        Meta(description="https://HOST:PORT. Empty for none.", pattern=r"(?i)\A(https?://[^\s@]+)?\Z"),
    ] = ""
    token: Annotated[str, Meta(description="Lets this car upload its drives.")] = ""
    ca_pem: Authority = ""


class Zone(Struct, frozen=True, forbid_unknown_fields=True):
    """A circle from which no position leaves the car. Repeat the section for each."""

    lat: Annotated[float, Meta(ge=-90, le=90, description="Degrees north, as a decimal.", examples=[49.0094])]
    lon: Annotated[float, Meta(ge=-180, le=180, description="Degrees east, as a decimal.", examples=[8.4044])]
    # The lower bound catches kilometres given as metres.
    radius_m: Annotated[float, Meta(ge=20, description="Metres, 20 or more.")] = 300.0


EVERYWHERE = Zone(0.0, 0.0, math.inf)  # stands in for zones that could not be read
