"""The sections of `roadpulse.toml` that set up the operating system."""

from typing import Annotated

from msgspec import Meta, Struct


class Wifi(Struct, frozen=True, forbid_unknown_fields=True):
    """A WiFi network to join. Repeat the section for each."""

    ssid: Annotated[str, Meta(description="The network's name.", examples=["Depot"])]
    password: Annotated[str, Meta(description="Empty for an open network.")] = ""
    hidden: Annotated[bool, Meta(description="True if the network does not announce its name.")] = False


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
