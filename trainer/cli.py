"""The `trainer` command."""

from roadpulse.cli import Commands

main = Commands("trainer", "trainer.commands", "Import, label and classify drives; fit and ship models.")
