"""Charts that answer every click, even one on the point that was clicked last."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tee4ehr.ui.common.sharing import toolbar


def clickable(figure: go.Figure, name: str, on_click: Callable[[dict[str, Any]], None]) -> None:
    """A chart reports only a change of its selection, so each click is followed by a fresh chart."""
    state, counter = st.session_state, f"{name}-clicks"
    key = f"{name}-{state.get(counter, 0)}"

    def clicked() -> None:
        if points := state.get(key, {}).get("selection", {}).get("points"):
            state[counter] = state.get(counter, 0) + 1
            on_click(points[-1])

    with st.container(key=name):
        st.plotly_chart(figure, key=key, config=toolbar(name), on_select=clicked, selection_mode="points")
