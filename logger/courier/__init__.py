"""Follows what the recorder writes: classifies, publishes, uploads, takes models and keeps room."""

from logger.courier.courier import Courier
from logger.courier.process import main

__all__ = ["Courier", "main"]
