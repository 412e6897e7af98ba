"""What the default event and surface methods share: short pieces of signal, and their power in bands."""
