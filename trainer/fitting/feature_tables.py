"""Feature tables out and in: one CSV row for each labelled window."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
import polars as pl

from edge_infer.motion import Sensors
from roadpulse.errors import RoadpulseError
from trainer.fitting.cases import Case, placed
from trainer.fitting.gather import LABELLED_KINDS, Gathered, Material
from trainer.fitting.learner import Examples, learner_class
from trainer.fitting.options import Options
from trainer.fitting.recording import Track

if TYPE_CHECKING:
    from trainer.fitting.training import Trained


def write_feature_table(path, materials, options): ...
def read_feature_table(path, options, gathered): ...
def window_cases(trained, index): ...
