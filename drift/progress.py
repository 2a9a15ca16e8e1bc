"""How long work says where it is."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the finished share of the work (0 to 1) and a few words. Never with patient data."""


def silent(fraction: float, message: str) -> None:
    """Report nothing."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one step, which fills `start` to `end` of the whole."""
    return lambda fraction, message: progress(start + fraction * (end - start), message)
