"""One dot per stay. Each dot carries its row of the cohort in `customdata`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import plotly.graph_objects as go
from pandas.api.extensions import ExtensionArray
from plotly.colors import get_colorscale, make_colorscale

from drift.style import BLUE, GREY, SEQUENTIAL, VERMILION, clipped, plain
from drift.text import capitalised
from tee4ehr.analysis.embeddings.maps import FIRST_METHOD, sample_of
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import CLINICAL, Words, words_for
from tee4ehr.figures.colouring import CIRCLE, Colouring, Level
from tee4ehr.figures.map_labels import label_groups
from tee4ehr.figures.margins import margins
from tee4ehr.figures.names import shortened

MOST_WITHOUT_WEBGL = 5000
"""Up to this many dots are drawn as SVG, which every browser can do."""
ALWAYS_DRAWN = 100
SHADES = make_colorscale([colour for _, colour in get_colorscale(SEQUENTIAL)[2:]])
"""Without the darkest end, whose dots are lost on a dark page."""
HOVER = {"train": "The model was trained on it", "val": "Used to tune the model"}


@dataclass(frozen=True)
class Dots:
    places: np.ndarray  # (n, 2)
    rows: np.ndarray  # (n,)
    ids: np.ndarray | ExtensionArray  # (n,)
    notes: np.ndarray  # (n,) a line under the id, or ""
    words: Words = CLINICAL
    webgl: bool = True
    """Whether the browser has it. If not, a large cohort is thinned."""

    @classmethod
    def of(cls, results: Prepared, method: str, *, webgl: bool = True) -> "Dots":
        rows = results.embeddings.rows
        places = results.maps[method if method in results.maps else FIRST_METHOD]
        roles, notes = results.roles[rows], np.full(len(rows), "", dtype=object)
        for role, note in HOVER.items():
            notes[roles == role] = note
        ids = results.cohort.patients["patient_id"].array[rows]
        return cls(places, rows, ids, notes, words_for(results.cohort), webgl)

    @cached_property
    def sample(self) -> np.ndarray:
        """Marks the stays that are drawn."""
        sample = sample_of(len(self.rows))
        if self.webgl:
            return sample
        return sample & (np.cumsum(sample) % math.ceil(sample.sum() / MOST_WITHOUT_WEBGL) == 0)

    @property
    def sample_note(self) -> str:
        """Empty where every stay is drawn."""
        if self.sample.all():
            return ""
        drawn = f"sample of {self.sample.sum():,} of the {len(self.rows):,} {self.words.stay}s is drawn."
        return f"A random {drawn}" if self.webgl else f"This browser has no WebGL, so a {drawn}"

    def drawn(self, members: np.ndarray) -> np.ndarray:
        return members if members.sum() <= ALWAYS_DRAWN else members & self.sample

    def trace(self, members: np.ndarray, **style: Any) -> go.Scatter | go.Scattergl:
        return self.dots(np.flatnonzero(self.drawn(members)), **style)

    def dots(self, order: np.ndarray, details: Sequence[str] = (), **style: Any) -> go.Scatter | go.Scattergl:
        """The stays at these positions, the last on top. Each may have a line of `details` in its label."""
        kind = go.Scattergl if self.webgl and len(self.rows) > MOST_WITHOUT_WEBGL else go.Scatter
        labels = zip_longest(map(plain, self.ids[order]), self.notes[order], details)
        return kind(
            x=self.places[order, 0],
            y=self.places[order, 1],
            customdata=self.rows[order],
            text=np.array(["<br>".join(filter(None, lines)) for lines in labels], dtype=object),
            hovertemplate=f"{capitalised(self.words.patient)} %{{text}}<extra></extra>",
            mode="markers",
            **style,
        )


def patient_map(
    dots: Dots,
    colouring: Colouring,
    subgroups: Sequence[Subgroup] = (),
    clusters: Sequence[Subgroup] = (),
    selected: Subgroup | None = None,
    height: int = 505,
) -> go.Figure:
    """Both kinds of group are labelled in place, and the stays that aren't `selected` fade.

    All stays are one trace, in a random order, so that no level is painted over another. The legend is only a key.
    """
    figure, title = _canvas(height), clipped(colouring.title, 40)
    levels = [level for level in colouring.levels if level.members.any()]
    order, marker, details = _painted(dots, colouring, levels)
    marker["size"] = float(np.clip(0.83 * height / np.sqrt(len(dots.rows)), 3, 9))
    marker["opacity"] = (
        0.8 if selected is None else np.where(np.isin(dots.rows[order], selected.rows), 0.9, 0.12)
    )
    figure.add_trace(
        dots.dots(order, details, marker=marker, showlegend=False, unselected_marker_opacity=0.2)
    )

    key = {"x": [None], "y": [None], "customdata": [], "mode": "markers", "hoverinfo": "skip"}
    for level, name in zip(levels, shortened([level.name for level in levels], 24), strict=True):
        look = {"color": level.colour, "symbol": level.symbol}
        figure.add_scatter(**key, name=f"{plain(name)} ({level.members.sum():,})", marker=look)
    if span := _span(colouring):
        bar = {"title": {"text": title, "side": "right"}, "tickformat": colouring.number_format}
        scale = {"color": span[:1], "colorscale": SHADES, "cmin": span[0], "cmax": span[1]}
        figure.add_scatter(
            **key, marker=scale | {"colorbar": bar | {"thickness": 12, "len": 0.75}}, showlegend=False
        )

    below = 0 if not levels else 25 + 21 * math.ceil(len(levels) / 2)
    figure.update_layout(
        height=height + max(below - 67, 0),
        dragmode="lasso",
        legend={"title_text": "" if span else f"{title}:", "itemclick": False, "itemdoubleclick": False},
        margin=margins(right=85 if span else 0, bottom=below),
    )
    label_groups(figure, dots.places, dots.rows, subgroups, clusters)
    return figure


def locator(dots: Dots, row: int, neighbors: Sequence[int]) -> go.Figure:
    """A small map that shows where one stay and its neighbors lie."""
    figure = _canvas(height=170)
    everyone = np.ones(len(dots.rows), dtype=bool)
    figure.add_trace(
        dots.trace(everyone, marker={"size": 2.5, "color": GREY, "opacity": 0.4}, showlegend=False)
    )
    figure.add_trace(
        dots.trace(np.isin(dots.rows, neighbors), name="Neighbors", marker={"size": 7, "color": BLUE})
    )
    star = {"size": 11, "color": VERMILION, "symbol": "diamond"}
    figure.add_trace(dots.trace(dots.rows == row, name=f"This {dots.words.patient}", marker=star))
    figure.add_annotation(
        text=f"Click a dot to open that {dots.words.stay}",
        xref="paper",
        yref="paper",
        x=0,
        y=1,
        yanchor="bottom",
        showarrow=False,
    )
    return figure.update_layout(
        dragmode="pan",
        margin=margins(top=20, bottom=28),
        legend={"itemclick": False, "itemdoubleclick": False},
    )


def _canvas(height: int) -> go.Figure:
    """The axes are hidden because they have no unit: only nearness means something."""
    return go.Figure(
        layout={
            "height": height,
            "xaxis": {"visible": False},
            "yaxis": {"visible": False},
            "showlegend": True,
            "legend": {"orientation": "h", "x": 0, "y": 0, "yanchor": "top", "itemsizing": "constant"},
        }
    )


def _span(colouring: Colouring) -> tuple[float, float] | None:
    """The ends of the scale. A few impossible values would flatten it."""
    if colouring.values is None or not (known := np.isfinite(colouring.values)).any():
        return None
    values = colouring.values[known]
    low, high = np.percentile(values, [1, 99])
    low, high = (low, high) if low < high else (values.min(), values.max())
    return float(low), float(high if low < high else low + 1)


def _painted(
    dots: Dots, colouring: Colouring, levels: Sequence[Level]
) -> tuple[np.ndarray, dict[str, Any], list[str]]:
    """The dots' positions in a seeded random order, their looks, and their colours in words.

    One scale holds all colours: level n is at n, and the values lie between the two numbers after the last level.
    """
    parts = [np.flatnonzero(dots.drawn(level.members)) for level in levels]
    sizes, title = list(map(len, parts)), clipped(colouring.title, 40)
    shades = np.repeat(np.arange(len(levels), dtype=float), sizes)
    symbols = np.repeat([level.symbol for level in levels], sizes).astype(int)
    details = np.repeat([f"{title}: {clipped(level.name, 40)}" for level in levels], sizes).tolist()
    stops = [(number + side, level.colour) for number, level in enumerate(levels) for side in (-0.5, 0.5)]
    stops = stops or [(-0.5, GREY)]
    if colouring.values is not None and (span := _span(colouring)):
        parts.append(np.flatnonzero(dots.drawn(np.isfinite(colouring.values))))
        values = colouring.values[parts[-1]]
        shades = np.append(shades, np.interp(values, span, (len(levels), len(levels) + 1)))
        symbols = np.append(symbols, np.full(len(values), CIRCLE))
        spelling = colouring.number_format.replace("~", "")
        details += [f"{title}: {value:{spelling}}" for value in values]
        stops += [(len(levels) + step, colour) for step, colour in SHADES]
    shuffled, top = np.random.default_rng(0).permutation(len(shades)), stops[-1][0]
    marker = {
        "color": shades[shuffled].astype(np.float32),
        "colorscale": [((stop + 0.5) / (top + 0.5), colour) for stop, colour in stops],
        "cmin": -0.5,
        "cmax": top,
        "symbol": symbols[shuffled] if symbols.any() else CIRCLE,
    }
    return np.concatenate(parts)[shuffled], marker, [details[each] for each in shuffled]
