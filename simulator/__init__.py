"""Simulated roads, cars and chips."""
