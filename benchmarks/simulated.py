"""Events and surfaces on simulated roads and vehicles that the model has not seen.

Both presets are fitted on four hours, about as much road as the paper had, and tested on one more. Every
drive has its own road, vehicle, driver, holder and mounting. The scorer judges: events by F1 over the five
classes, in which a miss, a false finding and a wrong class all count, and surfaces by the share of time that
got the right class. Then the test drives are simulated again at other rates: two sets of events agree as far
as their F1 against each other, and two sets of surfaces for the share of time that they give the same class.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import Figure, score
from edge_infer import Finding, Model, Pipeline, starter_model
from roadpulse.label_files import write_labels
from roadpulse.labels import Span
from simulator.drive import SimulatedDrive, simulate
from trainer.drives import open_drives
from trainer.fitting.fit import fit
from trainer.fitting.options import Options

TRAINING, TEST = range(100, 148), range(200, 212)
MINUTES = 5
SCENES = ("mixed", "mixed", "streets", "country")
KINDS = ("event", "surface")
TARGETS = {"default preset": ("91%", "98%"), "paper preset": ("at most 81.0%", "at most 96.1%")}


def drive_of(seed: int, rate_hz: float = 238) -> SimulatedDrive:
    return simulate(seed, MINUTES, vehicle="random", scene=SCENES[seed % len(SCENES)], rate_hz=rate_hz)


def found_in(drives: Sequence[SimulatedDrive], model: Model) -> list[Finding]:
    model, findings = Model([part for part in model.parts if part.kind in KINDS]), []
    for drive in drives:
        pipeline = Pipeline(model, calibration=drive.calibration)
        findings += pipeline.feed(drive.samples) + pipeline.finish()
    return findings


def verdicts(findings: list[Finding], truth: list[Span], folder: Path) -> tuple[str, str]:
    write_labels(folder / "truth.labels.csv", truth)
    events, surfaces = (score(findings, [folder / "truth.labels.csv"], kind) for kind in KINDS)
    total = events["correct"] + events["wrong"] + events["missed"]
    return f"{events['f1']:.1%} of {total} events", f"{surfaces['accuracy']:.1%}"


def measure(folder: Path) -> Iterator[Figure]:
    for drive in map(drive_of, TRAINING):
        drive.labels[:] = [span for span in drive.labels if span.kind in KINDS]
        drive.save(folder / "training")
    training, tests = open_drives([folder / "training"]), list(map(drive_of, TEST))
    models = {
        "default preset": fit(training, Options(folds=2)).model,
        "paper preset": fit(training, Options(preset="paper", folds=2)).model,
        "starter": starter_model(),
    }
    truth = [span for drive in tests for span in drive.labels]
    found = {name: found_in(tests, model) for name, model in models.items()}
    for name, findings in found.items():
        whats = (f"Simulated events, {name}: F1", f"Simulated surfaces, {name}: share of time right")
        yield from map(Figure, whats, verdicts(findings, truth, folder), TARGETS.get(name, ("", "")))
    reference = [Span(f.start, f.end, f.kind, f.label) for f in found["default preset"] if f.label]
    reference += [span for span in truth if span.label == "good"]
    for rate_hz in (100, 50):
        findings = found_in([drive_of(seed, rate_hz) for seed in TEST], models["default preset"])
        whats = (f"Simulated {kind}s at {rate_hz} Hz that match those at 238 Hz" for kind in KINDS)
        yield from map(Figure, whats, verdicts(findings, reference, folder), ("matching", "matching"))
