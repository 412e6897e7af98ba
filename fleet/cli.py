"""The `road-fleet` command."""

from roadpulse.cli import Commands

main = Commands("road-fleet", "fleet.commands", "Fuse many vehicles into one road map and a repair list.")
