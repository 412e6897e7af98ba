"""Defects as objects: events clustered across passes, with a state and a rank. Needs no road network."""

from fleet.defects.clustering import centred, record_drive
from fleet.defects.judging import hazard_of, judge, rank
from fleet.defects.records import Defect, Place, Verdict, Visit
from fleet.defects.verdicts import precision, verdict_labels

__all__ = [
    "Defect",
    "Place",
    "Verdict",
    "Visit",
    "centred",
    "hazard_of",
    "judge",
    "precision",
    "rank",
    "record_drive",
    "verdict_labels",
]
