"""The embeddings laid out in two dimensions, by t-SNE and by UMAP, from one graph of nearest neighbors."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.workspace.store import Workspace, content_key

if TYPE_CHECKING:
    from tee4ehr.analysis.embeddings import Embeddings

FORMAT_VERSION = 1
FILE = "maps.npz"
METHODS = {"tsne": "t-SNE", "umap": "UMAP"}
FEWEST_STAYS = 10
PERPLEXITY = 30
TSNE_EARLY_STEPS, TSNE_STEPS = 125, 375
UMAP_NEIGHBORS = 15

Maps = dict[str, np.ndarray]
"""For each of `METHODS`, the (n, 2) places of the embedded stays, in their order."""


@dataclass(frozen=True)
class Graph:
    """Each stay's nearest other stays, nearest first."""

    indices: np.ndarray  # (n, k)
    distances: np.ndarray  # (n, k)


def maps(workspace: Workspace, embeddings: "Embeddings", seed: int = 0, progress: Progress = silent) -> Maps:
    """Both maps, computed and stored if need be."""

    def compute(folder: Path) -> None:
        places = lay_out(embeddings.vectors, seed, progress)
        np.savez(folder / FILE, allow_pickle=False, **places)

    return _read(workspace.derived(_key(embeddings, seed), compute))


def stored_maps(workspace: Workspace, embeddings: "Embeddings", seed: int = 0) -> Maps | None:
    folder = workspace.find("derived", _key(embeddings, seed))
    return None if folder is None else _read(folder)


def lay_out(vectors: np.ndarray, seed: int = 0, progress: Progress = silent) -> Maps:
    if len(vectors) < FEWEST_STAYS:
        raise InputError(f"A map needs at least {FEWEST_STAYS} stays, and this cohort has {len(vectors)}.")
    progress(0.0, "Finding each stay's neighbors")
    graph = nearest(vectors, min(3 * PERPLEXITY, len(vectors) - 1))
    tsne_places = tsne(vectors, graph, seed, part(progress, 0.05, 0.6))
    progress(0.6, "Drawing the UMAP map (the first one on a computer takes longer)")
    umap_places = umap(vectors, graph, seed)
    progress(1.0, "Maps drawn")
    return {"tsne": tsne_places, "umap": umap_places}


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
        progress(steps / (TSNE_EARLY_STEPS + TSNE_STEPS), "Drawing the t-SNE map")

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
    ).fit(affinities=affinities, initialization=initialization.pca(vectors.astype(float), random_state=seed))
    return np.array(places, dtype=np.float32)


def umap(vectors: np.ndarray, graph: Graph, seed: int = 0) -> np.ndarray:
    from umap import UMAP

    k = min(UMAP_NEIGHBORS, len(vectors) - 1)
    # UMAP counts a stay as its own first neighbor.
    indices = np.column_stack([np.arange(len(vectors)), graph.indices])[:, :k].astype(np.int32)
    distances = np.column_stack([np.zeros(len(vectors)), graph.distances])[:, :k].astype(np.float32)
    reducer = UMAP(
        n_neighbors=k,
        precomputed_knn=(indices, distances),
        compatibility_layout=False,
        init="pca",
        random_state=seed,
        n_jobs=1,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"precomputed_knn\[2\]")
        return np.array(reducer.fit_transform(vectors), dtype=np.float32)


def _key(embeddings: "Embeddings", seed: int) -> str:
    return content_key("maps", FORMAT_VERSION, embeddings.key, seed)


def _read(folder: Path) -> Maps:
    with np.load(folder / FILE) as stored:
        return {method: stored[method] for method in METHODS}
