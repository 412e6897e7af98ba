"""Everything between this computer and its cars: keys, settings, models out and drives in."""
