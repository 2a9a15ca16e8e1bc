"""Neighbors by the traits that match or differ most."""

import textwrap

import numpy as np
import plotly.graph_objects as go

from drift.style import clipped, plain
from drift.text import capitalised
from tee4ehr.analysis.patient.likeness import Traits
from tee4ehr.analysis.patient.summary import with_unit
from tee4ehr.analysis.patient.traits import LEVEL, ORDERING, Trait
from tee4ehr.analysis.words import yes_or_no
from tee4ehr.figures.margins import margins
from tee4ehr.figures.similar.parts import (
    ALL_BAND,
    KEY,
    LEGEND,
    SMALL,
    heading,
    sentence,
)

BELOW, USUAL, ABOVE = "rgba(27, 135, 201, 0.5)", "rgba(140, 140, 140, 0.1)", "rgba(213, 94, 0, 0.5)"


def traits_figure(traits: Traits) -> go.Figure:
    """The patient's row on top. A cell's colour says how unusual its figure is, so a shared trait is a stripe."""
    if traits.reason:
        return sentence(traits.reason)
    ids = [
        f"This {traits.words.patient}",
        *(f"{rank}. {each}" for rank, each in enumerate(traits.neighbors, 1)),
    ]
    rows = np.append(-0.25, np.arange(1, len(ids)))
    columns: list[tuple[str, str, list[str], list[str], np.ndarray]] = []
    places: list[float] = []
    annotations, start = [], 0.0
    for title, chosen in (("Alike", traits.alike), ("Different", traits.different)):
        if chosen:
            annotations.append(heading(f"<b>{title}</b>", start - 0.5, 1) | {"xref": "x", "yshift": 56})
            places += [start + index for index in range(len(chosen))]
            columns += [_trait_column(trait) for trait in chosen]
            start += len(chosen) + 0.25
    if np.isfinite(traits.outcomes).any():
        said, label = ["", *map(yes_or_no, traits.outcomes)], capitalised(traits.outcome_label)
        texts = ["● yes" if each == "yes" else each for each in said]
        places.append(start)
        columns.append((_wrapped(label, 3), label, texts, said, np.full(len(ids), np.nan)))

    width = 11 if len(columns) > 7 else 14
    cells = [
        (place, row, clipped(text, width), f"{plain(who)}<br>{plain(name)}: {plain(whole)}", score)
        for place, (_, name, texts, wholes, scores) in zip(places, columns, strict=True)
        for row, who, text, whole, score in zip(rows, ids, texts, wholes, scores, strict=True)
        if whole
    ]
    x, y, texts, hovers, _ = zip(*cells, strict=True)
    bold = [
        f"<b>{text}</b>" if row < 0 or text == "● yes" else text for text, row in zip(texts, y, strict=True)
    ]
    labels = {"x": x, "y": y, "text": bold, "hovertext": hovers, "hoverinfo": "text", "mode": "text"}
    scale = {
        "colorscale": [[0, BELOW], [0.5, USUAL], [1, ABOVE]],
        "zmin": -2.5,
        "zmax": 2.5,
        "showscale": False,
    }
    edges = [-0.75, 0.25, *np.arange(0.5, len(ids))]
    tiles = [
        scale
        | {
            "type": "heatmap",
            "x": [place - 0.5, place + 0.5],
            "y": edges,
            "xgap": 2,
            "ygap": 2,
            "hoverinfo": "skip",
        }
        | {"z": np.insert(scores, 1, np.nan)[:, None]}
        for place, (*_, scores) in zip(places, columns, strict=True)
        if np.isfinite(scores).any()
    ]
    keys = [("Lower than most", BELOW), ("Usual", ALL_BAND), ("Higher than most", ABOVE)]
    legend = [
        {
            "x": [None],
            "y": [None],
            "name": name,
            "mode": "markers",
            "marker": {"color": colour, "symbol": "square", "size": 12},
        }
        for name, colour in keys
    ]
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True, "tickfont": {"size": 10}}
    layout = {
        "height": 78 + 22 * len(ids) + 6 + LEGEND,
        "margin": margins(left=92, right=4, top=78, bottom=LEGEND) | {"pad": 2},
        "annotations": annotations,
        "legend": KEY | {"font": SMALL, "itemclick": False, "itemdoubleclick": False},
        "hovermode": "closest",
        "xaxis": axis
        | {"side": "top", "tickangle": 0, "range": [-0.5, places[-1] + 0.5]}
        | {"tickvals": places, "ticktext": [column[0] for column in columns]},
        "yaxis": axis
        | {"range": [len(ids) - 0.5, -0.75], "tickvals": rows}
        | {"ticktext": [f"<b>{ids[0]}</b>", *(clipped(each, 14) for each in ids[1:])]},
    }
    return go.Figure([*tiles, labels | {"textfont": {"size": 10}, "showlegend": False}, *legend], layout)


def _trait_column(trait: Trait) -> tuple[str, str, list[str], list[str], np.ndarray]:
    """Its heading and whole name, each cell's text and whole text, and their colours."""
    texts = [trait.text(position) for position in range(len(trait.values))]
    unit = "ordered" if trait.kind == ORDERING else trait.unit
    title = _wrapped(trait.name, 3) + f"<br><i>{clipped(unit, 11)}</i>" * bool(unit)
    wholes = [with_unit(text, unit) if text else "not known" for text in texts]
    scores = np.where(trait.scores == 0, 0, np.nan) if trait.kind == LEVEL else trait.scores
    return title, trait.name, [text or "–" for text in texts], wholes, scores


def _wrapped(text: str, lines: int) -> str:
    parts = textwrap.wrap(text, 11, break_long_words=False) or [""]
    return "<br>".join(
        clipped(each, 12) for each in [*parts[: lines - 1], " ".join(parts[lines - 1 :])] if each
    )
