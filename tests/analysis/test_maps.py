import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from drift.errors import InputError
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.maps import FEWEST_STAYS, lay_out, maps, stored_maps
from tee4ehr.workspace import Workspace

CLUSTER = np.arange(24) % 3
ADD_UMAP = """
import sys
import numpy as np
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.maps import maps
from tee4ehr.workspace import Workspace

maps(Workspace.open(), Embeddings("key", None, None, np.load(sys.argv[1]), None))
"""


@pytest.fixture
def vectors():
    random = np.random.default_rng(0)
    return (3 * random.normal(size=(3, 20))[CLUSTER] + random.normal(size=(24, 20))).astype(np.float32)


def test_umap_joins_the_stored_map_and_both_keep_clusters_apart(vectors, tmp_path):
    workspace, embedded = Workspace.open(), Embeddings("key", None, None, vectors, None)
    assert list(maps(workspace, embedded, ["tsne"])) == ["tsne"]

    # Uncompiled, so few stays take seconds. Compiling takes minutes.
    np.save(tmp_path / "vectors.npy", vectors)
    command = [sys.executable, "-c", ADD_UMAP, tmp_path / "vectors.npy"]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)

    stored = stored_maps(workspace, embedded)
    assert list(stored) == ["tsne", "umap"]
    for places in stored.values():
        assert cross_val_score(KNeighborsClassifier(), places, CLUSTER).mean() == 1


def test_a_map_repeats_exactly(vectors):
    np.testing.assert_array_equal(lay_out(vectors, ["tsne"])["tsne"], lay_out(vectors, ["tsne"])["tsne"])


def test_the_smallest_cohort_gets_a_map_even_with_equal_stays(vectors):
    vectors[:6] = 0
    assert np.isfinite(lay_out(vectors[:FEWEST_STAYS], ["tsne"])["tsne"]).all()
    with pytest.raises(InputError, match="at least 10 stays"):
        lay_out(vectors[: FEWEST_STAYS - 1], ["tsne"])
