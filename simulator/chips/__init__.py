"""The logger's hardware, emulated from the makers' documents and not from our drivers.

Where a real part's behaviour is not known for certain, its `Quirks` offer each possibility.
"""
