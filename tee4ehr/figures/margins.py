"""The room around a figure."""


def margins(left: int = 0, right: int = 0, top: int = 0, bottom: int = 0) -> dict[str, int]:
    """Fixed room for the labels, in pixels. To fit the margins itself, Plotly draws a figure several times."""
    return {"l": left, "r": right, "t": top, "b": bottom, "autoexpand": False}
