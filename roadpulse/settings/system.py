"""The sections of `roadpulse.toml` that set up the operating system."""

from typing import Annotated

from msgspec import Meta, Struct


class Wifi(Struct, frozen=True, forbid_unknown_fields=True):
    ssid: Annotated[str, Meta(description="The network's name.", examples=["Depot"])]
    password: Annotated[str, Meta(description="Empty for an open network.")] = ""


class System(Struct, frozen=True, forbid_unknown_fields=True):
    hostname: Annotated[str, Meta(description="Empty takes the vehicle's name.")] = ""
    country: Annotated[str, Meta(description="Two letters. WiFi stays off without.", examples=["DE"])] = ""
    ssh_keys: Annotated[tuple[str, ...], Meta(description="Public keys that may log in.")] = ()
