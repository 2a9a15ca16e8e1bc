"""Users' text, cut to the room that a figure has for it."""

import textwrap

from drift.style import plain


def clipped(text: object, width: int) -> str:
    text = str(text)
    return plain(text if len(text) <= width else text[: width - 1].rstrip() + "…")


def wrapped(text: str, width: int) -> str:
    return "<br>".join(map(plain, textwrap.wrap(text, width)))


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves "ICU" as it is."""
    return text[:1].upper() + text[1:]
