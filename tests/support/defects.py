"""Clustering whole drives without a database."""

import numpy as np

from fleet.defects import centred, judge, rank, record_drive
from tests.support.routes import findings_along


def cluster(runs, starter=False):
    """The places and visits after the runs, in the order given."""
    places, visits = [], []
    for findings in runs:
        founded, new = record_drive(places, findings, starter)
        visits += new
        places = [centred(place, [v for v in visits if v.place == place.id]) for place in places + founded]
    return places, visits


def defects_of(runs, verdicts=(), now_s=4e9, starter=False):
    places, visits = cluster(runs, starter)
    judged = (judge(place, [v for v in visits if v.place == place.id], verdicts, now_s) for place in places)
    return rank(defect for defect in judged if defect)


def labelled_runs(folder):
    """A run for each public recording: its own GPS track, with its labels as the events."""
    import pandas as pd

    runs = []
    for number, path in enumerate(sorted(folder.glob("*.csv.gz"))):
        fixes = pd.read_csv(path).dropna(subset="lat")[["timestamp", "lat", "lon"]].to_numpy()
        labels = pd.read_csv(path.with_name(path.name.replace(".csv.gz", ".labels.csv")))
        labels = labels[~labels.label.isin(["good", "ignore"])]
        events = list(zip((labels.start + labels.end) / 2, labels.label, strict=True))
        runs.append(findings_along(np.array(fixes), f"car-{number}", f"d{number}", 0.0, events=events))
    return runs
