"""Many vehicles' votes to one class for each segment."""

from fleet.fusion.adaptive import Beliefs, apply, fuse, learn
from fleet.fusion.votes import Confusion, Fused, Votes

__all__ = ["Beliefs", "Confusion", "Fused", "Votes", "apply", "fuse", "learn"]
