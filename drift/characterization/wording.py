"""Phrases that the sentences of step 2 share."""

from collections.abc import Sequence

from drift.findings.shapes import Change

MOST_NAMED = 4


def when(change: Change, labels: Sequence[str]) -> str:
    first, last = change.dates(labels)
    if change.shape == "recurring":
        return f"Every year, between its ebb and a peak such as {first}"
    return f"From {first} to {last}" if last else f"In {first}"


def listed(names: Sequence[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
