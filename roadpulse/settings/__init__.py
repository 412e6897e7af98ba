"""`roadpulse.toml`: all the settings of one car."""

from roadpulse.settings.reading import load_settings
from roadpulse.settings.schema import FORMAT, Settings

__all__ = ["FORMAT", "Settings", "load_settings"]
