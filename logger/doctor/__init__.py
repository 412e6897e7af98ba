"""Checks each part of a logger, and says how to cure what fails."""
