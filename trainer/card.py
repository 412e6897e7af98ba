"""The card for the passenger: this car's button lists and what the LED says, as one page to print."""

from pathlib import Path

import jinja2

from roadpulse import gestures
from roadpulse.blinks import FAULT_CODES
from roadpulse.cli import home
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.maps.colours import colour_of
from roadpulse.settings import Settings, load_settings
from trainer.cars.home import load_vehicle, vehicles
from trainer.cars.setup import FILE_NAME, settings_file

TEMPLATE = Path(__file__).with_name("card.html.jinja")


def settings_of(car: str | None) -> Settings:
    """`car` is a settings file, its folder or a vehicle's name. With none, the only car that is known."""
    if car is None and not Path(FILE_NAME).exists():
        if len(names := vehicles()) > 1:
            raise RoadpulseError(f"Several cars are set up ({', '.join(names)}). Name the one to print for.")
        if not names:
            return Settings()
        car = names[0]
    path = Path(car or FILE_NAME)
    if car and car in vehicles() and not path.is_file():
        settings, mistakes = load_vehicle(car, home()).settings()
    else:
        settings, mistakes = load_settings(settings_file(path))
    if mistakes:  # the card might show lists other than those meant
        raise RoadpulseError(mistakes[0])
    return settings


def write_card(path: Path, settings: Settings) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise RoadpulseError(
            f"{path}: the card is a web page. End the name in .html, and print from a browser."
        )
    template = jinja2.Environment(autoescape=True).from_string(TEMPLATE.read_text(encoding="utf-8"))
    page = template.render(
        vehicle=settings.vehicle,
        buttons=settings.buttons,
        colour_of=colour_of,
        stop_s=f"{gestures.STOP_HOLD_S:g}",
        faults=FAULT_CODES.values(),
    )
    replace_file(path, page.encode())
