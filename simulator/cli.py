"""The `road-sim` command."""

from roadpulse.cli import Commands

main = Commands("road-sim", "simulator.commands", "Simulate roads, cars and chips.")
