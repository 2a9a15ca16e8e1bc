import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from drift.errors import InputError
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.embeddings.maps import FEWEST_STAYS, lay_out, maps, sample_of, stored_maps
from tee4ehr.analysis.grouping.subgroups import Outline
from tee4ehr.figures.colouring import by_risk
from tee4ehr.figures.patient_map import Dots, patient_map
from tee4ehr.workspace import Workspace

CLUSTER = np.arange(24) % 3
ADD_UMAP = """
import sys
import numpy as np
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.embeddings.maps import maps
from tee4ehr.workspace import Workspace

maps(Workspace.open(), Embeddings("key", None, None, None, np.load(sys.argv[1]), None))
"""


@pytest.fixture
def vectors():
    random = np.random.default_rng(0)
    return (3 * random.normal(size=(3, 20))[CLUSTER] + random.normal(size=(24, 20))).astype(np.float32)


@pytest.mark.slow
def test_umap_joins_the_stored_map_and_both_keep_clusters_apart(vectors, tmp_path):
    workspace, embedded = Workspace.open(), Embeddings("key", None, None, None, vectors, None)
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


def test_a_large_map_is_fitted_on_a_sample_and_a_loop_takes_everyone_inside(monkeypatch):
    monkeypatch.setattr("tee4ehr.analysis.embeddings.maps.WHOLE_UP_TO", 500)
    monkeypatch.setattr("tee4ehr.analysis.embeddings.maps.SAMPLE", 150)
    rows, kind = np.arange(900), np.arange(900) % 3
    vectors = (np.random.default_rng(0).normal(size=(900, 3)) + 20 * np.eye(3)[kind]).astype(np.float32)
    places, sample = lay_out(vectors, ["tsne"])["tsne"], sample_of(900)
    nearest = np.linalg.norm(vectors[:, None] - vectors[sample], axis=2).argmin(axis=1)
    np.testing.assert_array_equal(places, places[sample][nearest])

    dots = Dots(places, rows, np.full(900, ""), np.full(900, ""))
    trace = patient_map(dots, by_risk(rows / 900)).data[0]
    np.testing.assert_array_equal(np.sort(trace.customdata), rows[sample])
    assert "150 of the 900" in dots.sample_note
    hull = places[sample & (kind == 0)].astype(float)
    x, y = (hull.mean(axis=0) + 1.05 * (hull[ConvexHull(hull).vertices] - hull.mean(axis=0))).T
    np.testing.assert_array_equal(Outline("", tuple(x), tuple(y)).holds(places), kind == 0)
