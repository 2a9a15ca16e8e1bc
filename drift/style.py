"""The one palette of all figures, and how users' text gets into them."""

from html import escape

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, YELLOW, GREY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
    "#8C8C8C",
)
LINES = tuple(colour for colour in PALETTE if colour != YELLOW)
"""Yellow is too faint for a line."""
BAND = "rgba(140, 140, 140, 0.22)"
SEQUENTIAL = "Viridis"
DIVERGING = ((0.0, BLUE), (0.5, "#F2F2F2"), (1.0, VERMILION))


def plain(text: object) -> str:
    """Text that Plotly shows as it is: no tags, no LaTeX and no hover placeholders."""
    return escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def clipped(text: object, width: int) -> str:
    """As `plain`, cut to the room that a figure has for it."""
    text = str(text)
    return plain(text if len(text) <= width else text[: width - 1].rstrip() + "…")
