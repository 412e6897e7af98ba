"""The shape of `roadpulse.toml`. The reader, the writer and the manual all follow it."""

from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

from msgspec import Meta, Struct

from roadpulse.drive import ButtonClasses
from roadpulse.messages import RESERVED_NAMES, VEHICLE_NAME
from roadpulse.settings.car import Gps, Imu, Pins, Power
from roadpulse.settings.links import Broker, Server, Zone
from roadpulse.settings.system import System, Wifi

FORMAT = 1
TOP = ""  # the name of the part above the first section


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: Annotated[int, Meta(description="The version of this file's layout. Leave it as it is.")] = FORMAT
    vehicle: Annotated[
        str,
        Meta(
            description="This car's name: up to 40 lower-case letters, digits and inner hyphens.",
            pattern=rf"\A(?!({'|'.join(RESERVED_NAMES)})\Z){VEHICLE_NAME.pattern}\Z",
        ),
    ] = "unnamed"
    trusted_keys: Annotated[
        tuple[str, ...],
        Meta(description="The public keys whose models this car takes. `trainer setup` adds yours."),
    ] = ()
    broker: Broker = Broker()
    server: Server = Server()
    privacy_zones: tuple[Zone, ...] = ()
    imu: Imu = Imu()
    gps: Gps = Gps()
    pins: Pins = Pins()
    buttons: ButtonClasses = ButtonClasses()
    power: Power = Power()
    system: System = System()
    wifi: tuple[Wifi, ...] = ()


class Section(NamedTuple):
    name: str
    shape: type[Struct]
    repeats: bool
    keys: dict[str, Any]  # with their annotated types

    @property
    def header(self) -> str:
        return f"[[{self.name}]]" if self.repeats else f"[{self.name}]"


def meta_of(annotation: Any) -> Meta:
    return get_args(annotation)[1] if get_origin(annotation) is Annotated else Meta()


def _sections() -> dict[str, Section]:
    sections = {TOP: Section(TOP, Settings, False, {})}
    for name, annotation in get_type_hints(Settings, include_extras=True).items():
        repeats = get_origin(annotation) is tuple
        shape = get_args(annotation)[0] if repeats else annotation
        if isinstance(shape, type) and issubclass(shape, Struct):
            sections[name] = Section(name, shape, repeats, get_type_hints(shape, include_extras=True))
        else:
            sections[TOP].keys[name] = annotation
    return sections


SECTIONS = _sections()
