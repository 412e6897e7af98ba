"""A defect's state and rank at any date, from its visits and verdicts."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from statistics import median

from fleet.defects.records import SWERVE, Defect, Place, Verdict, Visit, likeliest_label
from fleet.defects.verdicts import STRUCTURES, standing
from roadpulse.hazards import Hazard

HOUR_S = 3600.0
URGENT_H = 24  # the time allowed for making a confirmed pothole safe
POTHOLE_HAZARD_S = 14 * 24 * HOUR_S  # after its last hit
SWERVE_HAZARD_S = 24 * HOUR_S
CONFIRMING_HITS = 3
QUICK_PASSES = 4  # two hits confirm as well, if they come within this many passes
SWERVING_VEHICLES = 2
HIGHEST_HIT_RATE = 0.5  # drivers learn to steer round a pothole
GONE_CHANCE = 0.02  # of so many clean passes in a row, if it were still there
OPEN_STATES = ("new", "confirmed", "came_back")
WEIGHTS = {"pothole": 1.0, SWERVE: 0.8, "light_damage": 0.3} | dict.fromkeys(STRUCTURES, 0.1)
OTHER_WEIGHT = 0.5
UNCONFIRMED_WEIGHT = 0.5
USUAL_SEVERITY_MPS2 = 5.0  # a swerve, which has none, ranks as if it had this


@dataclass
class _Episode:
    """From a first hit until the defect is repaired or no longer detected."""

    returned: bool
    hits: list[Visit] = field(default_factory=list)
    passes: int = 0
    clean_run: int = 0
    confirmed_utc: float | None = None
    ended: str | None = None

    def add(self, visit: Visit, kind: str) -> None:
        self.passes += 1
        if visit.label is None:
            self.clean_run += 1
            rate = min(len(self.hits) / (self.passes - self.clean_run + 1), HIGHEST_HIT_RATE)
            if (1 - rate) ** self.clean_run < GONE_CHANCE:
                self.ended = self.ended or "no_longer_detected"
            return
        self.hits.append(visit)
        self.clean_run = 0
        if self.confirmed_utc is None and self._is_enough(kind):
            self.confirmed_utc = visit.utc

    def _is_enough(self, kind: str) -> bool:
        if kind == SWERVE and len({hit.vehicle for hit in self.hits}) < SWERVING_VEHICLES:
            return False
        return len(self.hits) >= (2 if self.passes <= QUICK_PASSES else CONFIRMING_HITS)

    @property
    def state(self) -> str:
        return self.ended or ("came_back" if self.returned else "confirmed" if self.confirmed_utc else "new")


def judge(
    place: Place,
    visits: Iterable[Visit],
    verdicts: Iterable[Verdict],
    now_s: float,
    distrusted: Collection[str] = (),
) -> Defect | None:
    """None if nothing had been found there by then. Vehicles with a broken sensor are `distrusted`."""
    valid = standing(verdict for verdict in verdicts if verdict.utc <= now_s)
    seen = [visit for visit in visits if visit.utc <= now_s and visit.vehicle not in distrusted]
    episode = _last_episode(place, seen, [verdict for verdict in valid if verdict.state == "repaired"])
    if episode is None:
        return None
    verdict = valid[-1].state if valid else None
    state = verdict if verdict in ("false", "known_structure") else episode.state
    severities = [hit.severity for hit in episode.hits if hit.severity is not None]
    label = SWERVE if place.kind == SWERVE else likeliest_label(episode.hits)
    defect = Defect(
        id=place.id,
        kind=place.kind,
        label=label,
        lat=place.lat,
        lon=place.lon,
        heading_deg=place.heading_deg,
        state=state,
        verdict=verdict,
        hits=len(episode.hits),
        passes=episode.passes,
        vehicles=len({hit.vehicle for hit in episode.hits}),
        severity=median(severities) if severities else None,
        first_utc=_hour(episode.hits[0].utc),
        last_utc=_hour(episode.hits[-1].utc),
        confirmed_utc=episode.confirmed_utc and _hour(episode.confirmed_utc),
        urgent=state in OPEN_STATES and episode.confirmed_utc is not None and _is_pothole(label),
        starter=2 * sum(hit.starter for hit in episode.hits) >= len(episode.hits),
        score=0.0,
        reasons=[],
    )
    factors = _factors(defect)
    defect.score = round(math.prod(factor for factor, _ in factors), 3)
    defect.reasons = [f"{factor:.2f} for {reason}" for factor, reason in factors]
    return defect


def _last_episode(place: Place, visits: list[Visit], repairs: list[Verdict]) -> _Episode | None:
    episode: _Episode | None = None
    history: list[Visit | Verdict] = [*visits, *repairs]
    for entry in sorted(history, key=lambda entry: entry.utc):
        if isinstance(entry, Verdict):
            if episode:
                episode.ended = "repaired"
            continue
        if entry.label is not None and (episode is None or episode.ended):
            was_real = episode is not None and bool(episode.confirmed_utc or episode.ended == "repaired")
            episode = _Episode(returned=was_real)
        if episode:
            episode.add(entry, place.kind)
    return episode


def _hour(utc: float) -> float:
    """Exact times at one defect after another would give a vehicle's trip away."""
    return utc // HOUR_S * HOUR_S


def _is_pothole(label: str) -> bool:
    return "pothole" in label.lower()


def _factors(defect: Defect) -> list[tuple[float, str]]:
    """The score is their product."""
    weight = WEIGHTS.get("pothole" if _is_pothole(defect.label) else defect.label, OTHER_WEIGHT)
    factors = [(weight, f"its class, {defect.label.replace('_', ' ')}")]
    if defect.severity is not None:
        reason = f"its jolt, {defect.severity:.1f} m/s² against a usual {USUAL_SEVERITY_MPS2:g}"
        factors.append((max(defect.severity, 0) / USUAL_SEVERITY_MPS2, reason))
    # The root, since a pothole that drivers mostly steer round is still there.
    evidence = math.sqrt(defect.hits / (defect.passes + 1))
    factors.append((evidence, f"being found on {defect.hits} of {defect.passes} passes"))
    if defect.confirmed_utc is None:
        factors.append((UNCONFIRMED_WEIGHT, "not being confirmed yet"))
    return factors


def rank(defects: Iterable[Defect]) -> list[Defect]:
    """Urgent ones first, then the other open ones, then the closed ones; each group by its score."""
    return sorted(defects, key=lambda d: (not d.urgent, d.state not in OPEN_STATES, -d.score, d.id))


def hazard_of(defect: Defect) -> Hazard | None:
    """It may have expired."""
    swerved = defect.kind == SWERVE and defect.state in OPEN_STATES and defect.confirmed_utc is not None
    if not (defect.urgent or swerved):
        return None
    expires_utc = defect.last_utc + HOUR_S + (SWERVE_HAZARD_S if swerved else POTHOLE_HAZARD_S)
    return Hazard(defect.id, defect.label, defect.lat, defect.lon, defect.heading_deg, expires_utc)
