"""`trainer fit`: each labelled kind gets the user's classifier, and every other kind the starter's."""

import platform
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from edge_infer import starter_model
from roadpulse.arrays import Ints
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind
from roadpulse.labels import NOTHING
from roadpulse.model import Model, Part
from trainer import cache
from trainer.batch import Batch, Progress
from trainer.drives import Drive
from trainer.fitting.feature_tables import read_feature_table, write_feature_table
from trainer.fitting.gather import Gathered, Material, gather
from trainer.fitting.held_out import FoldParts, held_out_cases
from trainer.fitting.learner import TooFew
from trainer.fitting.options import Options
from trainer.fitting.recording import read_recording
from trainer.fitting.result import KindResult, Result
from trainer.fitting.scores import Scores
from trainer.fitting.training import Trained, train

ENOUGH_OF_A_CLASS = 20
RECORDED_VERSIONS = ("roadpulse", "numpy", "scipy", "scikit-learn")


def fit(
    drives: Sequence[Drive],
    options: Options,
    *,
    progress: Progress = lambda step, done, total: None,
    cluster: str | None = None,
    features_in: Sequence[Path] = (),
    features_out: Path | None = None,
) -> Result:
    """The same drives, labels and options give the same model. To cancel, raise from `progress`."""
    batch = Batch(cluster)
    gathered = gather(drives, options, batch, progress)
    for path in features_in:
        read_feature_table(path, options, gathered)
    if features_out:
        write_feature_table(features_out, gathered.materials.values(), options)
    trained: dict[Kind, Trained] = {}
    problems = []
    for kind, material in gathered.materials.items():
        try:
            trained[kind] = _train(material, options, progress, gathered.cached)
        except TooFew as reason:
            problems.append(f"No {kind} classifier was fitted: {reason}.")
    if not trained:
        unlabelled = (
            "The chosen drives have no labels. Add NAME.labels.csv, or label them in `trainer studio`."
        )
        raise RoadpulseError(" ".join(batch.failures[:1] or problems or gathered.notes or [unlabelled]))
    scores = _cross_validate(gathered, trained, options, batch, progress)
    parts = [_with_confusion(one.part, scores[kind]) for kind, one in trained.items()]
    made = {
        "options": msgspec.to_builtins(options),
        "inputs": gathered.inputs,
        "scores": {kind: {one.measure: one.value, "protocol": one.protocol} for kind, one in scores.items()},
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in RECORDED_VERSIONS},
        },
    }
    return Result(
        Model(parts + [part for part in starter_model().parts if part.kind not in trained], made),
        {
            kind: KindResult(
                scores[kind],
                one.paper_protocol_accuracy,
                one.ranking,
                one.ranked_examples,
                _advice(scores[kind]),
            )
            for kind, one in trained.items()
        },
        gathered.notes + problems,
        batch.failures,
    )


def _train(material: Material, options: Options, progress: Progress, cached: bool) -> Trained:
    origins = [source.origin for source in material.sources]
    if not (cached and all(origins)):
        return train(material, options, progress)
    key = repr((material.kind, material.sensors, options, origins))
    trained: Trained | None = cache.recall(key)
    if trained is None:
        cache.keep(key, trained := train(material, options, progress))
    return trained


def _cross_validate(
    gathered: Gathered, trained: Mapping[Kind, Trained], options: Options, batch: Batch, progress: Progress
) -> dict[Kind, Scores]:
    materials = gathered.materials
    plans: dict[Drive, dict[Kind, tuple[Ints, FoldParts]]] = {}
    tables: dict[Kind, list[pl.DataFrame]] = {kind: [] for kind in trained}
    for kind, one in trained.items():
        for index, (source, cases) in enumerate(zip(materials[kind].sources, one.cases, strict=True)):
            if cases is None:
                plans.setdefault(materials[kind].drives[index], {})[kind] = (
                    one.folds.of_tracks[index],
                    one.fold_parts,
                )
            else:
                tables[kind].append(cases.with_columns(drive=pl.lit(source.name)))
    jobs = [(drive, partial(_score, selection=options, plan=plan)) for drive, plan in plans.items()]
    for done, (_, scored) in enumerate(batch.each(jobs, gathered.cached), 1):
        progress("Scoring on held-out road", done, len(jobs))
        for kind, table in scored.items():
            tables[kind].append(table)
    return {
        kind: Scores(kind, _protocol(materials[kind], one), pl.concat(tables[kind]))
        for kind, one in trained.items()
    }


def _protocol(material: Material, trained: Trained) -> str:
    windows = "" if len(material.drives) == len(material.sources) else ", window by window for feature tables"
    return f"{trained.folds.count} folds {trained.folds.scheme}{windows}"


def _score(
    drive: Drive, selection: Options, plan: Mapping[Kind, tuple[Ints, FoldParts]]
) -> dict[Kind, pl.DataFrame]:
    recording = read_recording(drive, selection)
    return {
        kind: held_out_cases(recording, kind, folds, parts).with_columns(drive=pl.lit(drive.name))
        for kind, (folds, parts) in plan.items()
    }


def _with_confusion(part: Part, scores: Scores) -> Part:
    return msgspec.structs.replace(part, confusion=np.asarray(scores.confusion(part.classes)).tolist())


def _advice(scores: Scores) -> list[str]:
    one_unit, units = ("stretch", "stretches") if scores.kind == "surface" else ("example", "examples")
    advice = [
        f"{one.label} has only {one.labelled} {one_unit if one.labelled == 1 else units}. "
        f"Collect {ENOUGH_OF_A_CLASS - one.labelled} more, at other places and speeds."
        for one in scores.per_class
        if one.labelled < ENOUGH_OF_A_CLASS and one.label != NOTHING.get(scores.kind)
    ]
    if "stretches" in scores.protocol:
        advice.append(
            "Training and testing shared drives, so another day or mounting may score lower. "
            "For folds by drive, label three drives on different roads, with every class in at least two."
        )
    return advice
