"""What a fit or an evaluation gives, for the terminal, the report and the studio alike."""

from dataclasses import dataclass, field

from roadpulse.findings import Kind
from roadpulse.model import Model
from trainer.fitting.learner import Examples
from trainer.fitting.scores import Scores


@dataclass(frozen=True, eq=False)
class KindResult:
    scores: Scores
    paper_protocol_accuracy: float | None = None  # random folds over overlapping windows
    ranking: list[tuple[str, float]] = field(default_factory=list)  # features, with Wilks' lambda so far
    examples: Examples | None = None  # with the ranked features only, in that order
    advice: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Result:
    model: Model
    kinds: dict[Kind, KindResult]
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # drives that could not be read
