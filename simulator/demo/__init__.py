"""The whole chain with no hardware. Only the roads, the cars and the chips are simulated."""

from simulator.demo.story import demo

__all__ = ["demo"]
