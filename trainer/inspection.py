"""What a drive holds, and whether it is fit to use."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec
import numpy as np

from edge_infer.frontend import Frontend, gap_s
from edge_infer.gps import JUMP_M, TOP_SPEED_MPS
from edge_infer.methods import choose_parts
from edge_infer.motion import Motion
from edge_infer.starter import starter_model
from roadpulse.calibration import Vector
from roadpulse.drive import ACCEL_COLUMNS
from roadpulse.errors import RoadpulseError
from roadpulse.geo import distance_m
from roadpulse.model import Model
from roadpulse.samples import GRAVITY_MPS2, Samples
from roadpulse.tables.times import unix_unit
from trainer.drives import Drive

PIECE_S = 10.0  # how finely a move of the sensor is timed
SMALLEST_RANGE_MPS2 = 1.9 * GRAVITY_MPS2  # chips offer 2 g and up
CLIPPED_ROWS = 3  # so many at one extreme are no chance
SOME_FORWARD_EVIDENCE = 1.0
WORRYING_SHARE = 0.1


class Mounting(msgspec.Struct):
    """The longest-lasting one, in the sensor's axes."""

    forward: Vector | None
    up: Vector
    state: str
    moves_s: list[float]  # after the drive's start


class Gaps(msgspec.Struct):
    count: int = 0
    seconds: float = 0.0
    longest_s: float = 0.0


class Fixes(msgspec.Struct):
    count: int = 0
    jumps: int = 0
    position_share: float = 0.0  # of the samples
    speed_share: float = 0.0


class Inspection(msgspec.Struct, kw_only=True):
    drive: str
    id: str
    format: str
    samples: int
    seconds: float
    rate_hz: float
    km: float | None
    start: float
    utc: float | None
    mounting: Mounting
    gyro: bool
    gaps: Gaps
    clipped_samples: int
    fixes: Fixes
    units: dict[str, str]
    labels: dict[str, dict[str, int]]  # spans and presses, by kind and class
    left_out: dict[str, str]  # the model's kinds that the drive cannot feed, and why
    usable: bool
    problems: list[str]
    notes: list[str]


class _Tally:
    """Follows the drive through the pipeline's front end, in constant memory."""

    def __init__(self, drive: Drive) -> None:
        self.frontend = Frontend(drive.calibration, drive.starting_utc_offset_s)
        self.best = drive.calibration
        self.gaps, self.fixes = Gaps(), Fixes()
        self.moves_s: list[float] = []
        self.placed_rows = self.speed_rows = 0
        self.extremes = np.full(6, -np.inf)  # of x, y, z, -x, -y, -z
        self.at_extremes = np.zeros(6, dtype=int)
        self._last_s = np.nan
        self._last_fix = np.empty((0, 3))

    def feed(self, block: Samples) -> None:
        signed = np.array([*block.accel_mps2.T, *-block.accel_mps2.T])
        extremes = np.maximum(self.extremes, signed.max(axis=1))
        reached = (signed == extremes[:, None]).sum(axis=1)
        self.at_extremes = self.at_extremes * (extremes == self.extremes) + reached
        self.extremes = extremes
        fixes = np.column_stack([block.time_s, block.lat, block.lon])[np.isfinite(block.lat + block.lon)]
        track = np.vstack([self._last_fix, fixes])
        steps_m = distance_m(*track[:-1, 1:].T, *track[1:, 1:].T)
        self.fixes.count += len(fixes)
        self.fixes.jumps += int((steps_m > JUMP_M + TOP_SPEED_MPS * np.diff(track[:, 0])).sum())
        self._last_fix = track[-1:]
        firsts = np.flatnonzero(np.diff(block.time_s // PIECE_S, prepend=-np.inf))
        for first, last in zip(firsts, [*firsts[1:], len(block)], strict=True):
            self.follow(self.frontend.feed(block[first:last]))

    def follow(self, motions: list[Motion]) -> None:
        sensors, mounting = self.frontend.sensors, self.frontend.mounting
        if not (motions and sensors and mounting):
            return
        for motion in motions:
            if (step_s := float(motion.time_s[0] - self._last_s)) > gap_s(sensors.rate_hz):
                self.gaps = Gaps(
                    self.gaps.count + 1, self.gaps.seconds + step_s, max(self.gaps.longest_s, step_s)
                )
            self._last_s = float(motion.time_s[-1])
            self.placed_rows += int(np.isfinite(motion.lat).sum())
            self.speed_rows += int(np.isfinite(motion.speed_mps).sum())
        self.moves_s += [float(motions[-1].time_s[0])] * (mounting.moves - len(self.moves_s))
        self.best = max(self.frontend.calibration, self.best, key=lambda it: it.up_evidence_s)


def inspect_drive(drive: Drive, model: Model | None = None) -> Inspection:
    """Raises RoadpulseError only if the samples cannot be read. Bad labels are among the problems."""
    found, tally = drive.reading, _Tally(drive)
    for block in drive.blocks():
        tally.feed(block)
    tally.follow(tally.frontend.flush())
    if (sensors := tally.frontend.sensors) is None:
        raise RoadpulseError(f"{drive.path}: it holds fewer than two samples. Give a longer recording.")
    parts, left_out = choose_parts(model or starter_model(), sensors, tally.speed_rows > 0)
    seconds, gaps, best = found.last_s - found.first_s, tally.gaps, tally.best
    tally.fixes.position_share = round(tally.placed_rows / found.rows, 3)
    tally.fixes.speed_share = round(tally.speed_rows / found.rows, 3)
    clipped = (tally.extremes >= SMALLEST_RANGE_MPS2) & (tally.at_extremes >= CLIPPED_ROWS)
    stuck = [
        name
        for name, span in zip(ACCEL_COLUMNS, tally.extremes[:3] + tally.extremes[3:], strict=True)
        if not span
    ]
    labels: dict[str, dict[str, int]] = {}
    problems = [f"{name} never changes: the sensor may be broken." for name in stuck]
    try:
        for (kind, label), count in sorted(Counter(span[2:] for span in drive.labels()).items()):
            labels.setdefault(kind, {})[label] = count
    except RoadpulseError as error:
        problems.append(str(error))
    offset_s = drive.info.utc_offset_s
    result = Inspection(
        drive=drive.name,
        id=drive.info.id,
        format=found.format,
        samples=found.rows,
        seconds=round(seconds, 3),
        rate_hz=round((found.rows - 1 - gaps.count) / max(seconds - gaps.seconds, 1e-6), 2),
        km=round(tally.frontend.distance_m / 1000, 3) if tally.speed_rows else None,
        start=found.first_s,
        utc=None if offset_s is None else round(found.first_s + offset_s, 3),
        mounting=Mounting(
            best.forward if best.forward_evidence >= SOME_FORWARD_EVIDENCE else None,
            best.up,
            best.state,
            sorted({round(time_s - found.first_s, 1) for time_s in tally.moves_s}),
        ),
        gyro=sensors.has_gyro,
        gaps=Gaps(gaps.count, round(gaps.seconds, 3), round(gaps.longest_s, 3)),
        clipped_samples=int(tally.at_extremes[clipped].sum()),
        fixes=tally.fixes,
        units=found.units,
        labels=labels,
        left_out={str(kind): reason for kind, reason in left_out.items()},
        usable=not stuck and bool(parts or not left_out),
        problems=problems,
        notes=list(drive.notes),
    )
    result.problems += _problems(result)
    return result


def _problems(it: Inspection) -> Iterator[str]:
    yield from (f"No {kind} findings: {reason}." for kind, reason in it.left_out.items())
    if it.gaps.seconds > WORRYING_SHARE * it.seconds:
        yield f"Gaps take {it.gaps.seconds / it.seconds:.0%} of the time, and nothing is found in them."
    if it.clipped_samples:
        yield "Some shocks exceed the sensor's range, and will seem milder than they were."
    if not it.fixes.count:
        yield "There are no positions, so findings cannot go on a map."
    elif (unplaced := 1 - it.fixes.position_share) > WORRYING_SHARE:
        yield f"{unplaced:.0%} of the samples have no position."
    if it.utc is None:
        yield "There is no date, so findings have no UTC time. For an app's file, give --start."
    if it.mounting.state != "calibrated":
        yield "Too little turning, braking or speeding up was seen to be sure which way is forward."
    if it.mounting.moves_s:
        yield "The sensor was moved, and its mounting had to be learnt again."


def describe(it: Inspection) -> str:
    """For a person to read."""

    def vector(values: Vector | None) -> str:
        return "({:.2f}, {:.2f}, {:.2f})".format(*values) if values else "unknown"

    fixes, gaps, mounting = it.fixes, it.gaps, it.mounting
    start = datetime.fromtimestamp(it.utc, UTC) if it.utc and unix_unit(it.utc) == "s" else None
    moves = "; moved at " + ", ".join(f"{time_s:.0f}" for time_s in mounting.moves_s) + " s"
    classes = {
        kind: ", ".join(f"{n} {label}" for label, n in each.items()) for kind, each in it.labels.items()
    }
    rows = {
        "Start": (f"{start:%Y-%m-%d %H:%M:%S} UTC" if start else "no date")
        + f", at timestamp {it.start:.3f}",
        "Samples": f"{it.samples:,} in {it.seconds:,.0f} s at {it.rate_hz:.1f} Hz",
        "Gyroscope": "yes" if it.gyro else "",
        "Distance": "unknown" if it.km is None else f"{it.km:.2f} km",
        "Gaps": gaps.count and f"{gaps.count}, {gaps.seconds:.1f} s in all, up to {gaps.longest_s:.1f} s",
        "Clipping": it.clipped_samples and f"{it.clipped_samples} samples",
        "Fixes": f"{fixes.count:,} with {fixes.jumps} jumps; a position for {fixes.position_share:.0%} "
        f"of the samples, a speed for {fixes.speed_share:.0%}",
        "Units": "\n".join(f"{name}: {unit}" for name, unit in it.units.items()) or "Roadpulse's own",
        "Mounting": f"forward {vector(mounting.forward)}, up {vector(mounting.up)}"
        + moves * bool(mounting.moves_s),
        "Labels": "\n".join(f"{kind}: {text}" for kind, text in classes.items()),
        "Problems": "\n".join(it.problems),
    }
    verdict = "not fit to use" if not it.usable else "usable, with limits" if it.problems else "fit to use"
    lines = [f"  {title:11}{text or 'none'}".replace("\n", "\n" + " " * 13) for title, text in rows.items()]
    return "\n".join([f"{it.drive} ({it.format}, id {it.id}): {verdict}", *lines])
