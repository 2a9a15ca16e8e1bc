"""What the skip-gram reads: stays for Word2Vec, and walks on the patient–attribute graph for Node2Vec.

Tokens are numbers: the corpus's own, then the outcome, then the graph's patients. Each seed draws its own
sample of rows, so that the cost of a fit doesn't grow with the table.
"""

import numpy as np
from scipy import sparse

from drift.semantics.corpus import Corpus

PAIRS = 1_500_000
"""Of a token and its context, over all epochs of a fit."""
EPOCHS = 3
MAX_WINDOW = 24
MAX_LENGTH = 200
WALK_LENGTH = 16
WALK_WINDOW = 4
GRAPH_PATIENTS = 3000
WALKS = 4000
OUTCOME_PART = 0.25
"""Rare outcomes are drawn until they make up this part of the sample."""


def stays(corpus: Corpus, event: np.ndarray, rng: np.random.Generator) -> list[list[int]]:
    """Each stay's codes in order and then its outcome. A very long stay gives a random excerpt.

    The codes are drawn with replacement, so that a code is its own context as often as any other of the stay.
    Otherwise one that occurs with nothing in particular gets no direction, and can't be seen to move.
    """
    lengths = np.bincount(corpus.row, minlength=len(event))
    starts, kept = np.cumsum(lengths) - lengths, np.minimum(lengths, MAX_LENGTH)
    drawn = _draw(event, lengths > 0, min(PAIRS // EPOCHS // 4, 30 * len(event)), rng)
    pairs = (kept[drawn] + event[drawn]) * np.minimum(kept[drawn], 2 * MAX_WINDOW)
    drawn = drawn[np.cumsum(pairs) <= PAIRS // EPOCHS]
    first = starts[drawn] + rng.integers(lengths[drawn] - kept[drawn] + 1)
    stay = np.repeat(np.arange(len(drawn)), kept[drawn])
    places = first[stay] + rng.integers(kept[drawn][stay])
    codes = np.split(corpus.token[places[np.lexsort((places, stay))]], np.cumsum(kept[drawn])[:-1])
    return [own.tolist() + [corpus.embedded] * int(event[row]) for own, row in zip(codes, drawn, strict=True)]


def walks(corpus: Corpus, event: np.ndarray, rng: np.random.Generator) -> list[list[int]]:
    """Node2Vec's walks with p = q = 1. A patient is linked to their attributes and their outcome."""
    drawn = _draw(event, np.diff(corpus.contexts.indptr) > 0, GRAPH_PATIENTS, rng)
    links = sparse.hstack([corpus.contexts[drawn], sparse.csr_array(event[drawn, None])])
    graph = sparse.block_array([[None, links.T], [links, None]], format="csr")
    degree = np.diff(graph.indptr)
    linked = np.flatnonzero(degree)
    attributes = linked[linked <= corpus.embedded]
    steps = [rng.permutation(np.r_[rng.choice(linked, WALKS // 2), np.resize(attributes, WALKS // 2)])]
    for _ in range(WALK_LENGTH - 1):
        here = steps[-1]
        steps.append(graph.indices[graph.indptr[here] + rng.integers(degree[here])])
    return np.column_stack(steps).tolist()


def _draw(event: np.ndarray, usable: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    rate = event[usable].mean()
    boost = OUTCOME_PART / (1 - OUTCOME_PART) * (1 - rate) / rate if 0 < rate < OUTCOME_PART else 1
    weights = usable * np.where(event, boost, 1.0)
    return rng.choice(len(event), size, p=weights / weights.sum())
