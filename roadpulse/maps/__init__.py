"""Exports and maps. Not for the car."""
