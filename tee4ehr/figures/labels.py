"""Users' text, cut to the room that a figure has for it."""

from drift.style import plain


def clipped(text: object, width: int) -> str:
    text = str(text)
    return plain(text if len(text) <= width else text[: width - 1].rstrip() + "…")


def margins(left: int = 0, right: int = 0, top: int = 0, bottom: int = 0) -> dict[str, int]:
    """Fixed room for the labels, in pixels. To fit the margins itself, Plotly draws a figure several times."""
    return {"l": left, "r": right, "t": top, "b": bottom, "autoexpand": False}


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves "ICU" as it is."""
    return text[:1].upper() + text[1:]
