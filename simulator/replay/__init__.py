"""The real daemon on emulated chips that play a drive."""

from simulator.replay.running import Replayed, replay

__all__ = ["Replayed", "replay"]
