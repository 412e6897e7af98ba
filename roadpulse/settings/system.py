"""The sections of `roadpulse.toml` that set up the operating system."""

import re
from typing import Annotated

from msgspec import Meta, Struct


class Wifi(Struct, frozen=True, forbid_unknown_fields=True):
    """A WiFi network to join. Repeat the section for each."""

    ssid: Annotated[str, Meta(description="The network's name.", examples=["Depot"])]
    password: Annotated[str, Meta(description="8 to 63 characters. Empty for an open network.")] = ""
    hidden: Annotated[bool, Meta(description="True if the network does not announce its name.")] = False

    def __post_init__(self) -> None:
        if not 1 <= len(self.ssid.encode()) <= 32:
            raise ValueError("a network's name has 1 to 32 bytes. Correct `ssid`")
        if re.search(r"[\x00-\x1f\x7f]", self.password):
            raise ValueError("its password holds a control character. Put a backslash in 'single quotes'")
        is_raw_key = re.fullmatch("[0-9a-fA-F]{64}", self.password)
        if self.password and not is_raw_key and not 8 <= len(self.password.encode()) <= 63:
            raise ValueError("a WiFi password has 8 to 63 characters. Correct `password`")


class System(Struct, frozen=True, forbid_unknown_fields=True):
    """The Pi's name, country and SSH logins. They take effect at the next start."""

    hostname: Annotated[
        str,
        Meta(
            pattern=r"\A([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)?\Z",
            description="Letters, digits and inner hyphens, without .local. Empty takes the vehicle's name.",
        ),
    ] = ""
    country: Annotated[
        str,
        Meta(pattern=r"\A([A-Z]{2})?\Z", description="Two letters. WiFi stays off without.", examples=["DE"]),
    ] = ""
    ssh_keys: Annotated[tuple[str, ...], Meta(description="Public keys that may fetch drives.")] = ()
    admin_keys: Annotated[tuple[str, ...], Meta(description="Public keys that may log in as root.")] = ()
