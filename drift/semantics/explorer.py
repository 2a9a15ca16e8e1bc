"""Dates any token, and gives its nearest tokens and patients in each period.

It reads the table itself: what it returns is about single patients, and is no part of a `Result`.
"""

from dataclasses import dataclass
from threading import Lock
from typing import Self

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.options import Options
from drift.prepared import Table, prepare
from drift.prepared.build import analysed_rows
from drift.prepared.table import indicators
from drift.semantics.corpus import Corpus, corpora, events, outcome_name
from drift.semantics.space import Space, embed, unit

FEWEST_ROWS = 5
"""A period with fewer rows of the token gets no dated token."""


@dataclass(frozen=True)
class Dated:
    name: str
    method: str
    rows: pd.Series
    """Rows with the token, by period."""
    similarity: pd.DataFrame
    """Periods × the tokens that are among the nearest in any period. NaN where no row has the token."""
    tokens: pd.DataFrame
    """The nearest in each period: `period`, `token`, `similarity`, and `together`, the rows that have both."""
    patients: pd.DataFrame
    """Each period's nearest: `period`, `row` (from 0, in the frame), `similarity`, `has_token`, `tokens`."""


class Explorer:
    """Keep one per table: the first question trains the vectors, and later ones reuse them."""

    def __init__(self, table: Table, options: Options, rows: np.ndarray) -> None:
        self._rows = rows
        self._table, self._seed, self._event = table, options.seed, events(table, options)
        self._choices: dict[str, tuple[Corpus, int | None]] = {}
        self._spaces: dict[str, Space] = {}
        self._training = Lock()
        found = corpora(table, options)
        for corpus in found if self._event.any() else ():
            among = {"Word2Vec": " (among codes)", "Node2Vec": " (among attributes)"}[corpus.method]
            self._choices[f"Outcome: {outcome_name(table, options)}{among * (len(found) > 1)}"] = corpus, None
        for corpus in found:
            for place in np.flatnonzero(corpus.carried.sum(axis=0) >= FEWEST_ROWS):
                token = corpus.tokens[place]
                name = f"Chapter: {token.name}" if token.kind == "chapter" else token.name
                if name in self._choices:
                    name += f" ({options.title(token.feature)})"
                self._choices[name] = corpus, int(place)

    @classmethod
    def of(cls, frame: pd.DataFrame, options: Options) -> Self:
        return cls(prepare(frame, options), options, analysed_rows(frame.rename(columns=str), options)[0])

    @property
    def names(self) -> list[str]:
        """What can be dated: the outcome, then codes and attributes, commonest first."""
        return list(self._choices)

    def date(self, token: str, k: int = 10) -> Dated:
        """`token` is one of `names`, or a code or level that only one of them has."""
        name = self._find(token)
        (corpus, place), table = self._choices[name], self._table
        has = self._event if place is None else corpus.carried[:, [place]].toarray()[:, 0] > 0
        period, labels, space = table.periods.of_row, np.array(table.periods.labels), self._space(corpus)
        in_period = indicators(period[has], np.flatnonzero(has), (len(labels), len(table)))
        together, rows = (in_period @ corpus.contexts).toarray(), table.per_period(has).astype(int)
        others = np.arange(corpus.embedded) != place
        dated = np.flatnonzero((rows >= FEWEST_ROWS) & together.any(axis=1))
        if not len(dated):
            raise InputError(f"'{name}' has under {FEWEST_ROWS} rows in every period. Choose longer periods.")

        vectors = space.place(together[dated])  # (seeds, dated, dimensions)
        similarity = (vectors @ space.directions.transpose(0, 2, 1)).mean(axis=0)
        names = np.array([each.name for each in corpus.tokens[: corpus.embedded]], dtype=object)
        tokens, patients, shown = [], [], {}
        for i, at in enumerate(dated):
            inside = np.flatnonzero(period == at)
            carried = corpus.contexts[inside]
            similarity[i, carried.sum(axis=0) == 0] = np.nan
            for near in _highest(similarity[i], others & ~np.isnan(similarity[i]), k):
                tokens.append((labels[at], names[near], similarity[i, near], int(together[at, near])))
                shown[near] = names[near]
            pairs = zip(space.directions, vectors[:, i], strict=True)
            cosine = np.mean([unit(carried @ directions) @ vector for directions, vector in pairs], axis=0)
            for near in _highest(cosine, np.diff(carried.indptr) > 0, k):
                row, own = inside[near], "; ".join(names[np.sort(carried[[near]].indices)])
                patients.append((labels[at], int(self._rows[row]), cosine[near], bool(has[row]), own))
        return Dated(
            name,
            corpus.method,
            rows=pd.Series(rows, labels),
            similarity=pd.DataFrame(similarity[:, list(shown)], labels[dated], list(shown.values())),
            tokens=pd.DataFrame(tokens, columns=["period", "token", "similarity", "together"]),
            patients=pd.DataFrame(patients, columns=["period", "row", "similarity", "has_token", "tokens"]),
        )

    def _find(self, token: str) -> str:
        if token in self._choices:
            return token
        found = [
            name
            for name, (corpus, place) in self._choices.items()
            if place is not None and corpus.tokens[place].level.casefold() == token.strip().casefold()
        ]
        if not found:
            raise InputError(f"No code or value '{token}' has {FEWEST_ROWS} rows or more.")
        if len(found) > 1:
            raise InputError(f"'{token}' could be '{found[0]}' or '{found[1]}'. Give the whole name.")
        return found[0]

    def _space(self, corpus: Corpus) -> Space:
        with self._training:  # questions from several threads wait for one training
            if corpus.method not in self._spaces:
                keep = self._table.independent
                self._spaces[corpus.method] = embed(corpus.take(keep), self._event[keep], self._seed)
        return self._spaces[corpus.method]


def _highest(values: np.ndarray, allowed: np.ndarray, k: int) -> np.ndarray:
    places = np.flatnonzero(allowed)
    return places[np.argsort(-values[places].round(9), kind="stable")[:k]]
