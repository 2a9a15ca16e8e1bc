"""Which of a hospital's visits count as stays."""

import re
from collections.abc import Iterable

import pandas as pd

from drift.errors import InputError, Option
from drift.text import some
from tee4ehr.cohort.settings import VisitKind
from tee4ehr.readers.assembly.records import Ledger
from tee4ehr.readers.protocol import Reading

TAKES = frozenset({"visits"})
ALL, UNSTATED = "all", "Not stated"
NO_STAY = "its visit is of a kind that is no stay"


class NoStays(InputError):
    """No visit is of a kind that counts."""

    kinds: tuple[VisitKind, ...] = ()


def choose(visits: pd.DataFrame, usual: pd.Series, reading: Reading, ledger: Ledger) -> pd.DataFrame:
    """The visits that count as stays: those of the kinds that the options name, or else the `usual` ones.

    `visits` has one row per visit, and its `kind` in words with the code, such as "Inpatient (9201)".
    """
    kind, wanted = visits["kind"].astype("str").fillna(UNSTATED), reading.options.visits
    chosen = usual.fillna(False).astype(bool) if wanted is None else kind.isin(named(kind.unique(), wanted))
    counts = chosen.groupby(kind).agg(["size", "sum"]).sort_values("size", ascending=False, kind="stable")
    ledger.visits = tuple(
        VisitKind(kind=name, visits=size, stays=stays) for name, size, stays in counts.itertuples()
    )
    there = some((f"{each.kind}: {each.visits:,}" for each in ledger.visits), 20) or "none"
    expected = (
        () if reading.stored else [each for each in wanted or () if each not in reading.options.carried]
    )
    if unknown := [each for each in expected if not named(counts.index, [each])]:
        raise InputError(
            Option("visits"), f" names '{unknown[0]}', but no visit is of that kind. There are: {there}."
        )
    if not chosen.any() and (reading.stored is None or len(visits)):
        error = NoStays(
            f"No visit is of a kind that counts as a stay. There are: {there}. Choose among them with ",
            Option("visits"),
            ".",
        )
        error.kinds = ledger.visits
        raise error
    return visits.assign(kind=kind)[chosen]


def named(kinds: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The kinds that are named in full, by their words or by their code, in any letter case."""
    words = {each.strip().casefold() for each in wanted}
    return [kind for kind in kinds if ALL in words or words & _names(kind.casefold())]


def _names(kind: str) -> set[str]:
    parted = re.fullmatch(r"(.*) \(([^()]*)\)", kind)
    return {kind, *(parted.groups() if parted else ())}
