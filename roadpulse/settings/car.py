"""The sections of `roadpulse.toml` that the recorder reads."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Imu(Struct, frozen=True, forbid_unknown_fields=True):
    rate_hz: Annotated[Literal[238, 476], Meta(description="Samples a second: 238 or 476.")] = 238
    bus: Annotated[int, Meta(description="The number of the I2C bus.")] = 1


class Gps(Struct, frozen=True, forbid_unknown_fields=True):
    port: Annotated[str, Meta(description="The serial port. Empty picks it by the board.")] = ""


class Pins(Struct, frozen=True, forbid_unknown_fields=True):
    backend: Annotated[Literal["lgpio", "rpigpio"], Meta(description='"lgpio" or "rpigpio".')] = "lgpio"
    surface_button: Annotated[int, Meta(description="GPIO number; the button closes to ground.")] = 17
    event_button: Annotated[int, Meta(description="GPIO number; the button closes to ground.")] = 27
    led: Annotated[int, Meta(description="GPIO number.")] = 22
    buzzer: Annotated[int | None, Meta(description="GPIO number, if one is fitted.", examples=[23])] = None


class Power(Struct, frozen=True, forbid_unknown_fields=True):
    preset: Annotated[
        Literal["none", "x728", "x1200", "ina219", "ignition"],
        Meta(description='"none", "x728", "x1200", "ina219" or "ignition".'),
    ] = "none"
