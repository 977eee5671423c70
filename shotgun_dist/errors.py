"""The errors that users can act on. Each message is one line: the cause, then the remedy."""


class ShotgunError(Exception):
    """The work failed (exit status 1)."""


class UsageError(ShotgunError, ValueError):
    """An option or argument is wrong (exit status 2)."""
