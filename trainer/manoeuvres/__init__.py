"""Learning manoeuvres from a user's labels."""

from trainer.manoeuvres.learner import ManoeuvreLearner
from trainer.manoeuvres.paper import PaperManoeuvreLearner

__all__ = ["ManoeuvreLearner", "PaperManoeuvreLearner"]
