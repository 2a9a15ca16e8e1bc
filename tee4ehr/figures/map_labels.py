"""Groups' names on the map, where their stays lie, and clear of each other."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from drift.style import GREY, plain
from tee4ehr.analysis.grouping.areas import label_spot
from tee4ehr.analysis.grouping.subgroups import Outline, Subgroup
from tee4ehr.figures.names import shortened

WIDTH, LETTER, LINE = 380, 5.8, 21
"""In pixels: the narrowest map, a letter's width and a label's height."""
LONGEST = 36
SUBGROUP = {"bgcolor": "#1B2733", "font": {"color": "white", "size": 12}}
CLUSTER = {"bgcolor": "rgba(255, 255, 255, 0.88)", "font": {"color": "#1B2733", "size": 12}}


def label_groups(
    figure: go.Figure,
    places: np.ndarray,
    rows: np.ndarray,
    subgroups: Sequence[Subgroup],
    clusters: Sequence[Subgroup],
) -> None:
    """A group with an outline gets that too. One that has no place of its own is called scattered."""
    groups, layout = [*subgroups, *clusters], figure.layout
    size = np.array([WIDTH, layout.height - layout.margin.b])
    low, extent = places.min(axis=0), np.maximum(np.ptp(places, axis=0), 1e-9)
    taken: list[tuple[float, float, float]] = []
    for number, name in enumerate(shortened([group.title for group in groups], LONGEST)):
        group = groups[number]
        if group.outline:
            _outline(figure, group.outline)
            spot = np.array([(min(group.outline.x) + max(group.outline.x)) / 2, max(group.outline.y)])
        elif (member := np.isin(rows, group.rows)).any():
            spot, together = label_spot(places, member)
            name += " (scattered)" * (not together)
        else:
            continue
        (x, y), half = (spot - low) / extent * size, LETTER * len(name) / 2 + 4
        inside = float(np.clip(x, half, WIDTH - half))
        lift = _free_line(inside, y, half, size[1], taken)
        taken.append((inside, y + lift, half))
        figure.add_annotation(
            SUBGROUP if number < len(subgroups) else CLUSTER,
            x=float(spot[0]),
            y=float(spot[1]),
            text=plain(name),
            ax=inside - x,
            ay=-lift,
            arrowcolor=GREY,
            arrowwidth=1,
            bordercolor=GREY,
            borderpad=2,
        )


def _free_line(
    x: float, y: float, half: float, height: float, taken: list[tuple[float, float, float]]
) -> int:
    """The shortest move up or down that covers no other label."""
    moves = sorted(range(-24 * LINE, 25 * LINE, LINE), key=abs)
    free = (
        move
        for move in moves
        if (not move or 0 <= y + move <= height)
        and all(abs(x - at) >= half + wide or abs(y + move - level) >= LINE for at, level, wide in taken)
    )
    return next(free, 0)


def _outline(figure: go.Figure, outline: Outline) -> None:
    path = "M" + "L".join(f"{x:.3f},{y:.3f}" for x, y in zip(outline.x, outline.y, strict=True)) + "Z"
    figure.add_shape(type="path", path=path, line={"color": GREY, "width": 2})
