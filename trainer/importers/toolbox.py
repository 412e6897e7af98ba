"""The MATLAB toolbox's `m` and `e` codes, as labels."""

import numpy as np

from roadpulse.labels import Span
from trainer.importers.recording import Channel, Recording

EVENT_CODES = {
    "0": "",
    "1": "good",
    "2": "light_damage",
    "3": "pothole",
    "4": "manhole",
    "5": "railway_crossing",
    "6": "speed_bump",
}
SURFACE_CODES = {"0": ""}  # the others were never published
BUTTON_SHARE = 0.5  # a 1 that is rarer than this, among zeros alone, is a button and not good road


def coded_spans(recording: Recording) -> list[Span]:
    spans = []
    for kind, defaults, given in (
        ("surface", SURFACE_CODES, dict(recording.options.surface_codes)),
        ("event", EVENT_CODES, dict(recording.options.event_codes)),
    ):
        if channel := recording.best(f"{kind} codes"):
            codes = channel.values[:, 0]
            if set(np.unique(codes)) == {0, 1} and codes.mean() < BUTTON_SHARE:
                defaults = {"0": ""}
            names = defaults | given
            if unknown := [code for code in map("{:g}".format, np.unique(codes)) if code not in names]:
                recording.note(
                    f"The {kind} codes {', '.join(unknown[:12])} are kept under their numbers. "
                    f"Name them as in --{kind}-codes {unknown[0]}=LABEL."
                )
            spans += _runs(channel, kind, names, recording.shift_s)
    return sorted(spans)


def _runs(channel: Channel, kind: str, names: dict[str, str], shift_s: float) -> list[Span]:
    """Each run lasts until the next one's first row, so that a single row is a span and not a press."""
    codes, time_s = channel.values[:, 0], channel.time_s + shift_s
    firsts = np.flatnonzero(np.diff(codes, prepend=np.nan) != 0)
    end_s = time_s[-1] + (np.median(np.diff(time_s)) if len(time_s) > 1 else 0)
    edges_s = np.append(time_s[firsts], end_s).round(6).tolist()
    labels = (names.get(code, code) for code in map("{:g}".format, codes[firsts]))
    return [
        Span(start, end, kind, label)
        for start, end, label in zip(edges_s, edges_s[1:], labels, strict=False)
        if label
    ]
