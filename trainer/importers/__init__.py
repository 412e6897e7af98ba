"""Readers for the files that drives come in. Each module loads only when its format is met."""
