"""The daemon in the car."""
