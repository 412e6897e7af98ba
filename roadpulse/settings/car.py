"""The sections of `roadpulse.toml` that the recorder reads."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Gpio = Annotated[int, Meta(ge=0, le=27)]
BUTTON = "GPIO number; the button closes to ground."


class Imu(Struct, frozen=True, forbid_unknown_fields=True):
    """The LSM9DS1 motion sensor."""

    rate_hz: Annotated[Literal[238, 476], Meta(description="Samples a second: 238 or 476.")] = 238
    bus: Annotated[int, Meta(ge=0, description="The number of the I2C bus.")] = 1


class Gps(Struct, frozen=True, forbid_unknown_fields=True):
    """The GPS receiver."""

    port: Annotated[str, Meta(description="The serial port. Empty picks it by the board.")] = ""


class Pins(Struct, frozen=True, forbid_unknown_fields=True):
    """Where the buttons, the LED and the buzzer are wired."""

    backend: Annotated[Literal["lgpio", "rpigpio"], Meta(description='"lgpio" or "rpigpio".')] = "lgpio"
    surface_button: Annotated[int, Meta(ge=0, le=27, description=BUTTON)] = 17
    event_button: Annotated[int, Meta(ge=0, le=27, description=BUTTON)] = 27
    led: Annotated[int, Meta(ge=0, le=27, description="GPIO number.")] = 22
    buzzer: Annotated[
        Gpio | None, Meta(description="GPIO number of an active buzzer, if one is fitted.", examples=[23])
    ] = None


class Power(Struct, frozen=True, forbid_unknown_fields=True):
    """What tells the logger that the ignition is off, and what it does then."""

    preset: Annotated[
        Literal["none", "x728", "x1200", "ina219", "ignition"],
        Meta(description='"none", "x728", "x1200", "ina219" or "ignition".'),
    ] = "none"
    pin: Annotated[
        Gpio | None,
        Meta(description="GPIO that shows the supply: 6 on Geekworm boards, 24 for ignition.", examples=[24]),
    ] = None
    lost_when: Annotated[
        Literal["high", "low"] | None,
        Meta(description="That pin's level with the supply off, if not the preset's.", examples=["high"]),
    ] = None
    shunt_ohms: Annotated[float, Meta(gt=0, description="The resistor beside an INA219: R100 is 0.1.")] = 0.1
    ride_out_s: Annotated[
        float, Meta(ge=0, description="Seconds without the supply before the drive ends. Covers cranking.")
    ] = 20.0
    upload_budget_s: Annotated[
        float, Meta(ge=0, description="Most seconds to stay on after that, for uploading.")
    ] = 300.0
    lowest_cell_v: Annotated[
        float, Meta(ge=0, description="On battery, power off at once below this voltage for each cell.")
    ] = 3.4
    park_after_s: Annotated[
        float, Meta(ge=10, description="Seconds of standstill that end a drive. Driving off starts the next.")
    ] = 300.0
