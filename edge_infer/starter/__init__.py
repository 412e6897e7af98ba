"""The starter model: one file for each kind, made by scripts from simulated drives only."""

from functools import cache
from pathlib import Path

from roadpulse.model import Model


@cache
def starter_model() -> Model:
    models = {path.stem: Model.load(path) for path in sorted(Path(__file__).parent.glob("*.model"))}
    parts = [part for model in models.values() for part in model.parts]
    return Model(parts, {"starter": {kind: model.id for kind, model in models.items()}})
