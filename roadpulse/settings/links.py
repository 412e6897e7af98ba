"""The sections of `roadpulse.toml` that say what leaves the car, and where it goes."""

from typing import Annotated

from msgspec import Meta, Struct


class Broker(Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(description="mqtt://HOST:PORT, or mqtts:// for TLS. Empty for none.")] = ""
    username: str = ""
    password: str = ""
    ca_pem: Annotated[str, Meta(description="The authority to trust. Empty takes the system's.")] = ""


class Server(Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(description="The fleet server. `road-fleet enroll` fills this in.")] = ""
    token: str = ""
    ca_pem: str = ""


class Zone(Struct, frozen=True, forbid_unknown_fields=True):
    lat: Annotated[float, Meta(ge=-90, le=90)]
    lon: Annotated[float, Meta(ge=-180, le=180)]
    radius_m: Annotated[float, Meta(gt=0)] = 300.0
