"""The stays' values, read once for the map's colours and profiles, and only when one asks."""

import streamlit as st

from tee4ehr.analysis.grouping.clusters.features import Values
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.stay_means import StayMeans


def stay_means(results: Prepared) -> StayMeans:
    return _read(results, results.embeddings.key)[0]


def common_values(results: Prepared) -> Values:
    return _read(results, results.embeddings.key)[1]


@st.cache_resource(max_entries=2, show_spinner="Reading the values")
def _read(_results: Prepared, key: str) -> tuple[StayMeans, Values]:
    means = _results.stay_means()
    return means, Values.read(_results, read=means)
