"""Kinds of road and of driving. `dataclasses.replace` makes a scene of your own."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from numpy.random import Generator

from simulator.physics.chance import Range
from simulator.physics.defects import Shape

EVENTS = ("light_damage", "pothole", "manhole", "railway_crossing", "speed_bump")


@dataclass(frozen=True)
class Scene:
    """Tuples of names are decks: a name given twice comes twice as often."""

    surfaces: tuple[str, ...] = (
        *("smooth", "smooth", "damaged_asphalt", "damaged_concrete", "cobblestone", "unpaved"),
    )
    section_m: Range = (170, 300)
    wear: Range = (1, 1)  # a further factor on each section's unevenness
    limit_kmh: Range = (30, 65)
    events: tuple[str, ...] = EVENTS
    own_shapes: tuple[tuple[str, Callable[[Generator], Shape]], ...] = ()  # for events, by name
    event_gap_m: Range = (50, 85)
    layout: tuple[str, ...] = ("bend", "bend", "bend", "s_bend", "turn", "turn", "stop")
    straight_m: Range = (90, 320)
    bend_radius_m: Range = (60, 400)
    bend_m: Range = (40, 130)
    transition_m: Range = (15, 45)
    grade: float = 0.018  # r.m.s.
    manoeuvres: tuple[str, ...] = ("lane_change", "lane_change", "avoidance", "overtake")
    manoeuvre_gap_s: Range = (35, 80)
    lane_change_s: Range = (3, 6)
    lanes: int = 2
    wander_m: Range = (0.10, 0.20)  # r.m.s. about the lane's middle
    steadiness: float = 1.55  # the lower, the more of the wander is quick corrections


_ASPHALT = ("smooth", "smooth", "damaged_asphalt")
_TOWN = Scene(
    surfaces=(*_ASPHALT, *_ASPHALT, "cobblestone"),
    section_m=(300, 800),
    event_gap_m=(200, 600),
    layout=("bend", "bend", "s_bend", "turn", "turn", "turn", "u_turn", "stop", "roundabout"),
    manoeuvre_gap_s=(8, 30),
    lane_change_s=(2.5, 6.5),
)
_MOTORWAY = Scene(
    surfaces=("smooth", "smooth", "smooth", "damaged_concrete"),
    section_m=(1000, 3000),
    limit_kmh=(90, 130),
    events=(),
    layout=("bend", "bend", "s_bend"),
    straight_m=(20, 500),
    bend_radius_m=(550, 3500),
    bend_m=(150, 700),
    transition_m=(70, 220),
    grade=0.012,
    manoeuvres=("lane_change", "lane_change", "overtake"),
    manoeuvre_gap_s=(15, 70),
    lane_change_s=(3, 10),
    lanes=3,
    wander_m=(0.15, 0.28),
)
_PLAIN = Scene(
    surfaces=_ASPHALT,
    section_m=(400, 1200),
    limit_kmh=(40, 100),
    events=(),
    layout=("bend", "bend", "bend", "bend", "s_bend", "s_bend", "stop"),
    bend_radius_m=(80, 900),
    bend_m=(50, 220),
    transition_m=(25, 80),
    manoeuvres=(),
)
SCENES = {
    "mixed": Scene(),
    "streets": Scene(limit_kmh=(15, 38), event_gap_m=(35, 70), straight_m=(50, 200), manoeuvres=()),
    "country": replace(
        _PLAIN, surfaces=(*_ASPHALT, "damaged_concrete"), events=EVENTS[:4], event_gap_m=(100, 250)
    ),
    "town": _TOWN,
    "motorway": _MOTORWAY,
    "gentle": replace(_MOTORWAY, manoeuvre_gap_s=(20, 110), steadiness=1.15),
    "plain": _PLAIN,
    "roughness": replace(
        _PLAIN, section_m=(300, 700), wear=(0.6, 1.5), layout=("bend",), bend_radius_m=(400, 2000)
    ),
}
