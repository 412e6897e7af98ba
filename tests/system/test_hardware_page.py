import re

from logger.recorder.supply import PINS
from roadpulse.settings.car import Pins
from roadpulse.settings.schema import SECTIONS, meta_of
from scripts.pi_setup.steps import PROJECT

HEADER_PIN = {2: 3, 3: 5, 14: 8, 15: 10, 17: 11, 27: 13, 22: 15, 23: 16, 24: 18, 6: 31}
PAGE = (PROJECT / "hardware/README.md").read_text(encoding="utf-8")
ROWS = [
    (use, int(gpio), int(pin), setting)
    for use, gpio, pin, setting in re.findall(r"(?m)^\| (.+) \| (\d+) \| (\d+) \| `?([\w.]*)`? ?\|$", PAGE)
]


def test_the_pin_table_gives_the_defaults():
    defaults = {f"pins.{name}": getattr(Pins(), name) for name in ("surface_button", "event_button", "led")}
    defaults["pins.buzzer"] = meta_of(SECTIONS["pins"].keys["buzzer"]).examples[0]
    assert {setting: gpio for _, gpio, _, setting in ROWS if setting.startswith("pins.")} == defaults
    presets = {use.split("`")[1]: gpio for use, gpio, _, setting in ROWS if setting == "power.pin"}
    assert presets == {preset: pin[0] for preset, pin in PINS.items()}
    assert {gpio: pin for _, gpio, pin, _ in ROWS} == HEADER_PIN


def test_the_diagram_agrees_with_the_table():
    drawn = re.findall(r"GPIO (\d+) \((\d+)\)", (PROJECT / "hardware/wiring.svg").read_text(encoding="utf-8"))
    on_a_hat = (6, 31)
    assert {(int(gpio), int(pin)) for gpio, pin in drawn} == {row[1:3] for row in ROWS} - {on_a_hat}
