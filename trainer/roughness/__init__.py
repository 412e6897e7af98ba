"""True IRI from measured profiles, and calibrating the estimate against it."""
