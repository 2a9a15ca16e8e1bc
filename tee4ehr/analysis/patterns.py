"""The commonest sets of labs ordered together, and names for them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from tee4ehr.cohort import Variable
from tee4ehr.cohort.settings import Frozen

PATTERNS = 10


class Pattern(Frozen):
    variables: tuple[str, ...]
    short: str
    """Unique among its fellows, and short enough for an axis."""
    name: str
    share: float
    """Of the events that the patterns were chosen on."""


def commonest_patterns(blocks: Iterable[np.ndarray], variables: Sequence[Variable]) -> list[Pattern]:
    """From blocks of (events, M) marks, whose columns are the `variables`."""
    counts: Counter[tuple[int, ...]] = Counter()
    for marks in blocks:
        _, first, count = np.unique(_keys(marks), return_index=True, return_counts=True)
        counts.update({tuple(np.flatnonzero(marks[i])): int(n) for i, n in zip(first, count, strict=True)})

    patterns: list[Pattern] = []
    named: dict[str, list[Variable]] = {}
    for columns, events in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:PATTERNS]:
        members = [variables[column] for column in columns]
        short = _short_name(members, named)
        named[short] = members
        patterns.append(
            Pattern(
                variables=tuple(member.name for member in members),
                short=short,
                name=_full_name(members),
                share=events / counts.total(),
            )
        )
    return patterns


def pattern_of(marks: np.ndarray, names: Sequence[str], patterns: Sequence[Pattern]) -> np.ndarray:
    """For each event's marks, whose columns are `names`, the pattern that it equals, or -1."""
    keys, found = _keys(marks), np.full(len(marks), -1)
    for index, pattern in enumerate(patterns):
        found[keys == _keys(np.isin(names, pattern.variables)[None])] = index
    return found


def _keys(marks: np.ndarray) -> np.ndarray:
    """One comparable value per set of marks."""
    packed = np.packbits(np.pad(marks, ((0, 0), (0, 1))), axis=1)
    return packed.view(f"V{packed.shape[1]}").ravel()


def _by_panel(members: Sequence[Variable]) -> dict[str, list[str]]:
    panels: dict[str, list[str]] = {}
    for member in members:
        panels.setdefault(member.panel, []).append(member.title)
    return panels


def _full_name(members: Sequence[Variable]) -> str:
    parts = ((panel, ", ".join(titles)) for panel, titles in _by_panel(members).items())
    return "; ".join(f"{panel}: {titles}" if panel and panel != titles else titles for panel, titles in parts)


def _short_name(members: Sequence[Variable], taken: dict[str, list[Variable]]) -> str:
    """Its panels, with a lone test under its own name. A name that is taken gains what differs."""
    words = [
        word
        for panel, titles in sorted(_by_panel(members).items(), key=lambda item: -len(item[1]))
        for word in ([panel] if panel and len(titles) > 1 else titles)
    ]
    name = " + ".join(words if len(words) <= 3 else [*words[:2], f"{len(words) - 2} more"])
    if name not in taken:
        return name
    added = [member.title for member in members if member not in taken[name]]
    removed = [member.title for member in taken[name] if member not in members]
    if len(added) + len(removed) <= 2:
        varied = (
            name + "".join(f" + {title}" for title in added) + "".join(f", no {title}" for title in removed)
        )
    else:
        varied = f"{name} ({len(members)} tests)"
    return varied if varied not in taken else f"{varied} #{len(taken) + 1}"
