"""Samples in, findings out. The car and the trainer run this same code."""

from edge_infer.frontend import Frontend, estimate_calibration
from edge_infer.methods import check_model
from edge_infer.motion import Motion
from edge_infer.pipeline import Pipeline
from edge_infer.starter import starter_model
from roadpulse.findings import Finding
from roadpulse.model import Model
from roadpulse.samples import Samples

__all__ = [
    "Finding",
    "Frontend",
    "Model",
    "Motion",
    "Pipeline",
    "Samples",
    "check_model",
    "estimate_calibration",
    "starter_model",
]
