"""The `road-logger` command."""

from roadpulse.cli import Commands

main = Commands("road-logger", "logger.commands", "Record and classify drives in the car.")
