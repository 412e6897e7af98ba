"""What a job's process does: `trainer fit`, `evaluate` and `classify`, with results that a page can show."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from roadpulse.errors import RoadpulseError
from roadpulse.findings import Finding
from roadpulse.maps.export import export_findings
from roadpulse.model import Model
from trainer import summary
from trainer.batch import Progress
from trainer.classify import Runs
from trainer.drives import Drive, open_drives
from trainer.evaluate import evaluate
from trainer.fitting.options import Options, Selection
from trainer.fitting.result import KindResult, Result
from trainer.studio import models
from trainer.studio.folder import Folder


def train(
    root: Path,
    drives: list[str],
    tests: list[str],
    options: Options,
    command: str,
    out: str,
    progress: Progress,
) -> str:
    from trainer.fitting.fit import fit
    from trainer.report import write_report
    from trainer.report.plots import plots_of

    folder = Folder(root)
    progress("Reading drives", 0, 0)
    opened, stamp = _open(folder, drives), models.labels_stamp(folder, drives)
    result = fit(opened, options, progress=progress)
    progress("Drawing the plots", 0, 0)
    view = _view(folder, result, opened)
    view |= {"command": command, "drives": drives, "labels_stamp": stamp}
    for kind, one in result.kinds.items():
        view["kinds"][kind]["plots"] = {
            name: base64.b64encode(it).decode() for name, it in plots_of(one).items()
        }
    write_report(result, models.report_path(folder, result.model))
    if tests:
        try:
            _test(folder, result.model, [result.model], tests, Selection(drop=options.drop), progress)
        except RoadpulseError as error:
            view["notes"].append(f"The test drives were not scored. {folder.shorten(str(error))}")
    models.save_figures(folder, result.model, "fit", view)
    folder.path(out).parent.mkdir(exist_ok=True)
    result.model.save(folder.path(out))
    return out


def score(root: Path, keys: list[str], tests: list[str], progress: Progress) -> None:
    """All on the same drives: one that any of them learnt from is left out for all."""
    folder = Folder(root)
    rivals = [models.load(folder, key) for key in keys]
    for model in rivals:
        _test(folder, model, rivals, tests, Selection(), progress)


def check(root: Path, key: str, vehicles: Mapping[str, str | None], progress: Progress) -> None:
    """`vehicles` has the drives to classify, each with the vehicle that the user gave it."""
    folder = Folder(root)
    runs = Runs(
        _open(folder, list(vehicles)),
        models.load(folder, key),
        vehicle_of=lambda drive: vehicles[folder.key(drive.path)],
        progress=progress,
    )

    def findings() -> Iterator[Finding]:
        yield from runs
        if not runs.counts:
            raise RoadpulseError([*runs.failures, "Nothing was found. Choose longer drives."][0])

    progress("Classifying", 0, len(vehicles))
    export_findings(findings(), folder.own("check.jsonl"))
    notes = [folder.shorten(note) for note in runs.failures + runs.notes]
    models.save_check(folder, {"model": key, "drives": list(vehicles), "counts": runs.counts, "notes": notes})


def _open(folder: Folder, keys: Sequence[str]) -> list[Drive]:
    return open_drives([folder.drive(key) for key in keys])


def _test(
    folder: Folder,
    model: Model,
    rivals: list[Model],
    keys: list[str],
    selection: Selection,
    progress: Progress,
) -> None:
    progress("Scoring the test drives", 0, 0)
    drives, stamp = _open(folder, keys), models.labels_stamp(folder, keys)
    seen = [drive for drive in drives if any(map(drive.has_trained, rivals))]
    names = ", ".join(drive.name for drive in seen)
    if seen == drives:
        raise RoadpulseError(
            f"{names}: a model here was trained on this, so its score would flatter it. "
            "Train again now that the role is Test, or give that role to another drive."
        )
    unseen = [drive for drive in drives if drive not in seen]
    view = _view(folder, evaluate(model, unseen, selection, progress=progress), unseen)
    view |= {"drives": keys, "labels_stamp": stamp, "dropped": sorted(selection.drop), "seen": names}
    models.save_figures(folder, model, "test", view)


def _view(folder: Folder, result: Result, drives: list[Drive]) -> dict[str, Any]:
    return {
        "kinds": {kind: _kind_view(folder, one, drives) for kind, one in result.kinds.items()},
        "notes": [folder.shorten(note) for note in (*result.failures, *result.notes, summary.whose(result))],
    }


def _kind_view(folder: Folder, result: KindResult, drives: list[Drive]) -> dict[str, Any]:
    scores, key_of = result.scores, _key_finder(folder, drives)
    return {
        "outcome": "{} right, {} of the wrong class, {} false, {} missed".format(*scores.tally)
        if scores.tally
        else f"{scores.confusion().trace()} of {len(scores.cases)} stretches right",
        "measure": scores.measure,
        "value": scores.value,
        "protocol": scores.protocol,
        "paper_protocol": None if result.paper_protocol_accuracy is None else summary.paper_protocol(result),
        "advice": result.advice,
        "classes": [one._asdict() for one in scores.per_class],
        "confusion": scores.confusion().tolist(),
        "cases": [
            case | {"kind": scores.kind, "drive": key_of(case["drive"], case["end"])}
            for case in scores.cases.drop("fold", "speed").iter_rows(named=True)
        ],
    }


def _key_finder(folder: Folder, drives: list[Drive]) -> Callable[[str, float], str]:
    """Cases name their drive, but drives in different folders may share a name."""
    times: dict[Drive, tuple[float, float]] = {}

    def distance_s(drive: Drive, time_s: float) -> float:
        if drive not in times:
            try:
                times[drive] = (reading := drive.reading).first_s, reading.last_s
            except RoadpulseError:
                times[drive] = float("inf"), float("inf")
        return max(times[drive][0] - time_s, time_s - times[drive][1])

    def key_of(name: str, time_s: float) -> str:
        named = [drive for drive in drives if drive.name == name]
        return folder.key((min(named, key=lambda it: distance_s(it, time_s)) if named[1:] else named[0]).path)

    return key_of
