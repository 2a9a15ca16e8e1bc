"""The embeddings laid out in two dimensions, by t-SNE and by UMAP, from one graph of nearest neighbors."""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.workspace.store import Workspace, content_key
from tee4ehr.workspace.threads import Relay

if TYPE_CHECKING:
    from tee4ehr.analysis.embeddings import Embeddings

FORMAT_VERSION = 1
FILE = "maps.npz"
METHODS = {"tsne": "t-SNE", "umap": "UMAP"}
FIRST_METHOD = "tsne"
"""The map that the pages open on. UMAP compiles for minutes at its first use, so it is drawn on request."""
FEWEST_STAYS = 10
PERPLEXITY = 30
TSNE_EARLY_STEPS, TSNE_STEPS, TSNE_FINE_STEPS = 125, 300, 75
COARSE_GRID = {"ints_in_interval": 2, "min_num_intervals": 20}
FINE_GRID = {"ints_in_interval": 1, "min_num_intervals": 50}
"""t-SNE interpolates repulsion on a grid. The fine one is openTSNE's default, and takes four times as long."""
UMAP_NEIGHBORS = 15
WHOLE_UP_TO, SAMPLE = 50_000, 20_000
"""Of more stays than the first, a map is fitted on the second many, and shows those."""

Maps = dict[str, np.ndarray]
"""For some of `METHODS`, the (n, 2) places of the embedded stays, in their order."""


@dataclass(frozen=True)
class Graph:
    """Each stay's nearest other stays, nearest first."""

    indices: np.ndarray  # (n, k)
    distances: np.ndarray  # (n, k)


def maps(
    workspace: Workspace,
    embeddings: "Embeddings",
    methods: Collection[str] = METHODS,
    seed: int = 0,
    progress: Progress = silent,
) -> Maps:
    """The stored maps, after adding those of `methods` that are missing."""
    with drawing(workspace, embeddings, methods, seed) as drawn:
        return drawn(progress)


@contextmanager
def drawing(
    workspace: Workspace,
    embeddings: "Embeddings",
    methods: Collection[str],
    seed: int = 0,
    modules: Collection[str] = (),
) -> Iterator[Callable[[Progress], Maps]]:
    """Starts on the missing maps, and yields a function that waits for them, stores them and gives all.

    Only its caller reports progress and writes. Drawing stops when the block ends. `modules` are those that the
    block imports.
    """
    missing = [method for method in methods if method not in stored_maps(workspace, embeddings, seed)]
    relay = Relay()
    work: Callable[[], Maps] = partial(lay_out, embeddings.vectors, missing, seed, relay)
    if missing == ["tsne"]:  # UMAP changes the process's warning filters and threads, so it runs alone.
        work = relay.start(work, ["openTSNE", "sklearn.neighbors", *modules])

    def drawn(progress: Progress) -> Maps:
        if not missing:
            return stored_maps(workspace, embeddings, seed)
        relay.follow(progress)
        places = work() | stored_maps(workspace, embeddings, seed)
        if not workspace.read_only:
            with workspace.new_result(_key(embeddings, seed), {"derived": embeddings.key}) as folder:
                np.savez(folder / FILE, allow_pickle=False, **places)
        return places

    with closing(relay):
        yield drawn


def stored_maps(workspace: Workspace, embeddings: "Embeddings", seed: int = 0) -> Maps:
    folder = workspace.find("derived", _key(embeddings, seed))
    if folder is None:
        return {}
    with np.load(folder / FILE) as stored:
        return {method: stored[method] for method in METHODS if method in stored}


def lay_out(vectors: np.ndarray, methods: Sequence[str], seed: int = 0, progress: Progress = silent) -> Maps:
    if len(vectors) < FEWEST_STAYS:
        raise InputError(f"A map needs at least {FEWEST_STAYS} stays, and this cohort has {len(vectors)}.")
    progress(0.0, "Finding each stay's neighbors")
    fitted = vectors[sample_of(len(vectors))]
    graph = nearest(fitted, min(3 * PERPLEXITY, len(fitted) - 1))
    stand_in, start = np.arange(len(vectors)), 0.05
    if len(fitted) < len(vectors):
        stand_in, start = _nearest_among(fitted, vectors, part(progress, 0.05, 0.5)), 0.5
    draw, steps = {"tsne": tsne, "umap": umap}, np.linspace(start, 1, len(methods) + 1).tolist()
    return {
        method: draw[method](fitted, graph, seed, part(progress, *ends))[stand_in]
        for method, ends in zip(methods, pairwise(steps), strict=True)
    }


def sample_of(stays: int) -> np.ndarray:
    """Marks the stays that a map is fitted on. Each of the others lies where its nearest among them does."""
    if stays <= WHOLE_UP_TO:
        return np.ones(stays, dtype=bool)
    sample = np.zeros(stays, dtype=bool)
    sample[np.random.default_rng(0).choice(stays, SAMPLE, replace=False)] = True
    return sample


def _nearest_among(fitted: np.ndarray, vectors: np.ndarray, progress: Progress) -> np.ndarray:
    half_squares, found, size = np.vecdot(fitted, fitted) / 2, [], 256
    for start in range(0, len(vectors), size):
        progress(start / len(vectors), "Placing the stays beside a sample of them")
        closeness = vectors[start : start + size] @ fitted.T
        closeness -= half_squares
        found.append(closeness.argmax(axis=1))
    return np.concatenate(found)


def nearest(vectors: np.ndarray, k: int) -> Graph:
    """Exact, by matrix products: at these sizes that is quicker than compiling an approximate search."""
    from sklearn.neighbors import NearestNeighbors

    distances, indices = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(vectors).kneighbors()
    return Graph(indices, distances)


def tsne(vectors: np.ndarray, graph: Graph, seed: int = 0, progress: Progress = silent) -> np.ndarray:
    from openTSNE import TSNE, affinity, initialization, nearest_neighbors

    steps = 0

    def report(*_: object) -> None:
        nonlocal steps
        steps += 25
        progress(steps / (TSNE_EARLY_STEPS + TSNE_STEPS + TSNE_FINE_STEPS), "Drawing the t-SNE map")

    affinities = affinity.PerplexityBasedNN(
        knn_index=nearest_neighbors.PrecomputedNeighbors(graph.indices, graph.distances.astype(float)),
        perplexity=graph.indices.shape[1] / 3,
    )
    places = TSNE(
        early_exaggeration_iter=TSNE_EARLY_STEPS,
        n_iter=TSNE_STEPS,
        negative_gradient_method="fft" if len(vectors) > 4000 else "bh",
        callbacks=report,
        callbacks_every_iters=25,
        random_state=seed,
        **COARSE_GRID,
    ).fit(affinities=affinities, initialization=initialization.pca(vectors.astype(float), random_state=seed))
    return np.array(places.optimize(TSNE_FINE_STEPS, momentum=0.8, **FINE_GRID), dtype=np.float32)


def umap(vectors: np.ndarray, graph: Graph, seed: int = 0, progress: Progress = silent) -> np.ndarray:
    progress(0.0, "Loading UMAP, which takes a few minutes the first time on a computer")
    from umap import UMAP

    progress(0.5, "Drawing the UMAP map")
    k = min(UMAP_NEIGHBORS, len(vectors) - 1)
    # UMAP counts a stay as its own first neighbor.
    indices = np.column_stack([np.arange(len(vectors)), graph.indices])[:, :k].astype(np.int32)
    distances = np.column_stack([np.zeros(len(vectors)), graph.distances])[:, :k].astype(np.float32)
    reducer = UMAP(
        n_neighbors=k,
        precomputed_knn=(indices, distances),
        compatibility_layout=True,  # the published algorithm, which also runs uncompiled
        init="pca",
        random_state=seed,
        n_jobs=1,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"precomputed_knn\[2\]")
        return np.array(reducer.fit_transform(vectors), dtype=np.float32)


def _key(embeddings: "Embeddings", seed: int) -> str:
    return content_key("maps", FORMAT_VERSION, embeddings.key, seed)
