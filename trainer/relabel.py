"""Correcting a drive's presses and spans. The recording itself is never edited."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from roadpulse.buttons import CLEAR_OF_PRESS_S
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path, write_labels
from roadpulse.labels import NOTHING, Span
from trainer.drives import Drive

NUMBERS = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?")
LONGEST_SHIFT_S = 3600.0
BUTTONS = "the buttons"


@dataclass(frozen=True)
class Edits:
    """Each starts with which entries it means: numbers, ranges, labels, kinds, `presses` or `all`."""

    reassign: Sequence[tuple[str, str]] = ()
    shift_s: Sequence[tuple[str, float]] = ()
    drop: Sequence[str] = ()

    def selections(self) -> list[str]:
        return [which for which, _ in (*self.reassign, *self.shift_s)] + list(self.drop)


def is_background(span: Span) -> bool:
    return span.label == NOTHING.get(span.kind) and not span.is_press


def numbered(spans: Sequence[Span]) -> list[Span]:
    """The entries in time order, then the stretches where nothing happened. The first has number 1."""
    return sorted(spans, key=lambda span: (is_background(span), span))


def labels_source(drive: Drive) -> str:
    """Of a drive that has labels."""
    if (path := labels_path(drive.path)).exists():
        return path.name
    own = not drive.is_recorded and (drive.reading.coded_labels or drive.reading.format == "Blind Motion")
    return "its own codes or events" if own else BUTTONS


def listing(drive: Drive, spans: Sequence[Span]) -> list[str]:
    if not spans:
        found = drive.reading
        return [
            f"{drive.name}: unlabelled. Use `trainer studio`, or write {labels_path(drive.path).name} "
            f"beside it, headed start,end,kind,label, with times from {found.first_s:.1f} "
            f"to {found.last_s:.1f}."
        ]
    began_s = float(next(iter(drive.blocks())).time_s[0])
    lines = [f"{drive.name}: from {labels_source(drive)}"]
    entries = [span for span in numbered(spans) if not is_background(span)]
    if entries:
        lines.append(f"{'no.':>5}  {'at':>8}  {'length':>8}  {'kind':<9}  label")
    for number, span in enumerate(entries, 1):
        minutes, seconds = divmod(round(abs(span.start - began_s), 1), 60)
        at = f"{'-' * (span.start < began_s)}{minutes:.0f}:{seconds:04.1f}"
        length = "press" if span.is_press else f"{span.end - span.start:.1f} s"
        lines.append(f"{number:>5}  {at:>8}  {length:>8}  {span.kind:<9}  {span.label}")
    for kind, label in NOTHING.items():
        if seconds := sum(span.end - span.start for span in spans if span[2:] == (kind, label)):
            lines.append(f"and {seconds / 60:.1f} min of {kind} `{label}`")
    return lines


def relabel(drives: Sequence[Drive], edits: Edits) -> list[list[Span]]:
    """Gives the new labels. Writes the file of each drive that changes, and none if anything is wrong."""
    before = [numbered(drive.labels()) for drive in drives]
    for word in (word for which in edits.selections() for word in _words(which)):
        if NUMBERS.fullmatch(word) and any(span.label == word for spans in before for span in spans):
            raise RoadpulseError(
                f"{word} is both a label and a number in the list. Give label:{word} for the label, "
                f"or {word}-{word} for that entry."
            )
        if len(drives) > 1 and NUMBERS.fullmatch(word):
            raise RoadpulseError(
                f"Number {word} means something else in each drive. Give one drive at a time."
            )
        if not any(_chosen(spans, word) for spans in before):
            names = ", ".join(sorted({span.label for spans in before for span in spans})) or "none"
            raise RoadpulseError(
                f"{drives[0].path if len(drives) == 1 else 'These drives'}: no entry is {word!r}. "
                f"Give a number from the list or one of the labels ({names})."
            )
    after = [edited(spans, edits) for spans in before]
    for drive, old, new in zip(drives, before, after, strict=True):
        if new != old:
            write_labels(labels_path(drive.path), new)
    return after


def edited(spans: Sequence[Span], edits: Edits) -> list[Span]:
    """All edits choose from the list as it was. Time that a dropped entry leaves is unknown, not good."""
    old = numbered(spans)
    new = dict(enumerate(old))
    for which, label in edits.reassign:
        if not label.strip() or not label.isprintable():
            raise RoadpulseError(f"{label!r} cannot be a label. Give a name on one line, as in 3=pothole.")
        new |= {index: new[index]._replace(label=label.strip()) for index in _chosen(old, which)}
    for which, shift_s in edits.shift_s:
        if not math.isfinite(shift_s) or abs(shift_s) > LONGEST_SHIFT_S:
            raise RoadpulseError(f"A shift of {shift_s:g} s is too far. Give up to {LONGEST_SHIFT_S:.0f} s.")
        for index in _chosen(old, which):
            span = new[index]
            new[index] = span._replace(start=round(span.start + shift_s, 6), end=round(span.end + shift_s, 6))
    for index in {index for which in edits.drop for index in _chosen(old, which)}:
        del new[index]
    result = list(new.values())
    for index, span in new.items():
        if span.start != old[index].start and not is_background(span):
            result = [piece for other in result for piece in _clear_of(other, span)]
    return numbered(result)


def _clear_of(background: Span, entry: Span) -> list[Span]:
    """A moved entry takes its surroundings out of the time that counts as good."""
    margin_s = CLEAR_OF_PRESS_S if entry.is_press else 0.0
    start, end = entry.start - margin_s, entry.end + margin_s
    if not is_background(background) or background.kind != entry.kind:
        return [background]
    pieces = (
        background._replace(end=min(background.end, start)),
        background._replace(start=max(background.start, end)),
    )
    return [piece for piece in pieces if piece.end > piece.start]


def _words(which: str) -> list[str]:
    return [word.strip() for word in which.split(",")]


def _chosen(spans: Sequence[Span], which: str) -> set[int]:
    """Numbers come first. Any other word that is one of the labels means that label."""
    chosen: set[int] = set()
    for word in _words(which):
        if match := NUMBERS.fullmatch(word):
            first, last = int(match[1]), int(match[2] or match[1])
            if first >= 1 and last <= sum(not is_background(span) for span in spans):
                chosen |= set(range(first - 1, last))
                continue
        names = (word.casefold(), word.removeprefix("label:").casefold())
        by_label = {index for index, span in enumerate(spans) if span.label.casefold() in names}
        chosen |= by_label or {
            index
            for index, span in enumerate(spans)
            if word == "all"
            or (word == "presses" and span.is_press)
            or (word in (span.kind, f"{span.kind}s") and not is_background(span))
        }
    return chosen
