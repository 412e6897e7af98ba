"""The one root exception."""


class RoadpulseError(Exception):
    """Something that the user can mend. The message is one line: the file, the cause and the cure."""
