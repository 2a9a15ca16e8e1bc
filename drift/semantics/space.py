"""Token vectors from five seeds, and dated tokens placed among them.

The vectors are trained without the periods. A dated token, such as "died in 2021Q2", is then fitted to its rows
by the same skip-gram objective while all else stays fixed. So all periods share one space, each dated token has
the same weight however many rows it has, and shuffling the periods needs no new training.
"""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from scipy.special import expit

from drift.semantics import sentences
from drift.semantics.corpus import Corpus

SEEDS = 5
DIMENSIONS = 32
NEGATIVES = 5
RIDGE = 0.02
NEWTON_STEPS = 8
REMEMBERED = 4


@dataclass(frozen=True)
class Space:
    words: np.ndarray  # (seeds, embedded, dimensions)
    contexts: np.ndarray  # (seeds, embedded, dimensions)
    noise: np.ndarray  # (embedded,)
    """The distribution of negative samples."""
    directions: np.ndarray  # (seeds, embedded, dimensions)
    """Word plus context vector, centred and of length 1: near what a token resembles, and what it occurs with."""

    def place(self, counts: np.ndarray) -> np.ndarray:
        """Unit vectors (seeds, dated, dimensions) for tokens whose rows hold these counts (dated, embedded).

        Each v maximises Σ_c P(c) log σ(v·u_c) + k Σ_c noise(c) log σ(−v·u_c) − λ/2 |v − the mean word|².
        """
        seen = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        pairs = zip(self.words, self.contexts, strict=True)
        return unit(np.stack([self._fit(seen, words.mean(axis=0), contexts) for words, contexts in pairs]))

    def similarity(self, counts: np.ndarray) -> np.ndarray:
        """The cosine (seeds, dated, embedded) of each dated token with every token."""
        return self.place(counts) @ self.directions.transpose(0, 2, 1)

    def _fit(self, seen: np.ndarray, centre: np.ndarray, u: np.ndarray) -> np.ndarray:
        """v − centre by Newton's method, with steps of at most one unit of log odds on average."""
        weight = seen + NEGATIVES * self.noise  # (dated, embedded)
        outer = (u[:, :, None] * u[:, None, :]).reshape(len(u), -1)
        offset = np.zeros((len(seen), DIMENSIONS))
        for _ in range(NEWTON_STEPS):
            p = expit((centre + offset) @ u.T)
            gradient = (seen - weight * p) @ u - RIDGE * offset
            curvature = ((weight * p * (1 - p)) @ outer).reshape(-1, DIMENSIONS, DIMENSIONS)
            step = np.linalg.solve(curvature + RIDGE * np.eye(DIMENSIONS), gradient[..., None])[..., 0]
            size = np.sqrt((weight * (step @ u.T) ** 2).sum(axis=1, keepdims=True) / (1 + NEGATIVES))
            offset += step / np.maximum(size, 1)
        return offset


_spaces: dict[bytes, Space] = {}


def embed(corpus: Corpus, event: np.ndarray, seed: int) -> Space:
    """The last few spaces are remembered, since the findings, the tables and the explorer all read them."""
    content = blake2b(f"{corpus.method} {corpus.embedded} {seed} {len(event)}".encode())
    for array in (corpus.row, corpus.token, event):
        content.update(array.tobytes())
    if (space := _spaces.get(key := content.digest())) is None:
        space = _spaces[key] = _train(corpus, event, seed)
        for old in list(_spaces)[:-REMEMBERED]:
            _spaces.pop(old, None)
    return space


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _train(corpus: Corpus, event: np.ndarray, seed: int) -> Space:
    from gensim.models import Word2Vec

    walking = corpus.method == "Node2Vec"
    words, contexts = np.zeros((2, SEEDS, corpus.embedded, DIMENSIONS))
    directions = np.zeros_like(words)
    for run in range(SEEDS):
        rng = np.random.default_rng([seed, run])
        model = Word2Vec(
            (sentences.walks if walking else sentences.stays)(corpus, event, rng),
            sg=1,
            vector_size=DIMENSIONS,
            window=sentences.WALK_WINDOW if walking else sentences.MAX_WINDOW,
            shrink_windows=False,
            negative=NEGATIVES,
            sample=0,
            min_count=1,
            alpha=0.05,
            epochs=sentences.EPOCHS,
            seed=int(rng.integers(2**31)),
            workers=1,  # more wouldn't repeat exactly
        )
        keys = np.array(model.wv.index_to_key)
        own = keys < corpus.embedded
        words[run, keys[own]], contexts[run, keys[own]] = model.wv.vectors[own], model.syn1neg[own]
        both = model.wv.vectors[own] + model.syn1neg[own]
        directions[run, keys[own]] = unit(both - both.mean(axis=0))
    noise = np.bincount(corpus.token, minlength=corpus.embedded) ** 0.75
    return Space(words, contexts, noise / noise.sum(), directions)
