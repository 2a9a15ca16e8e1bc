"""As of which hour: a slider and a field for one choice. Their scale is the cohort's, so it tells no stay's length."""

import math

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tee4ehr.analysis.embeddings.hours import offered_hours
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import CLINICAL, words_for
from tee4ehr.ui.common.sharing import keep_number

HOUR, SLIDER, FIELD = "hour", "hour-slider", "hour-field"
SHOWN = "hours-shown"
"""What each slider and field showed last, by its key."""
LATEST = math.inf
"""As late as each stay can be read, so whoever was at the end of one stay is at the end of the next."""


def choose_hour(
    results: Prepared,
    patient: Patient,
    slider: DeltaGenerator,
    field: DeltaGenerator,
    notices: DeltaGenerator,
) -> float | None:
    """None is the whole stay."""
    model, cohort, words = results.model, results.cohort, words_for(results.cohort)
    horizon, latest, asked = (
        model.horizon(cohort),
        patient.latest_hour(model),
        keep_number(HOUR, 0.0, LATEST, LATEST),
    )
    whole = horizon is None and not patient.new
    hour = LATEST if whole and asked == LATEST else min(asked, latest)
    if latest < asked < LATEST:
        why = (
            "The model reads no further" if latest == horizon else f"This {words.stay} can't be read further"
        )
        notices.info(f"{why} than {latest:g} {words.time_unit}, so that is shown in place of {asked:g}.")

    steps = offered_hours(model, cohort).tolist()
    end = LATEST if horizon is None else horizon
    usual = end if latest == end else LATEST
    name, key = "hour" if words == CLINICAL else "time", _key(SLIDER, hour, asked)
    slider.select_slider(
        f"As of {name}",
        sorted({*steps, hour, end, st.session_state[SHOWN][key]}),
        hour,
        format_func=lambda each: "The end" if each == LATEST else f"{each:.10g}",
        key=key,
        on_change=_chosen,
        args=(key, usual),
        help=f"Every {words.stay} is cut here, and nothing later affects the match.",
    )
    until = None if hour == LATEST else hour
    key = _key(FIELD, until, asked)
    field.number_input(
        f"Type the {name}",
        0.0,
        value=until,
        step=1.0,
        format="%g",
        placeholder="End",
        label_visibility="collapsed",
        key=key,
        on_change=_chosen,
        args=(key, usual),
    )
    return until


def _key(widget: str, hour: float | None, asked: float) -> str:
    """A widget that shows another hour gives way to a new one.

    Were it set instead, a browser that hasn't heard of that yet would send the old hour back as a new choice,
    and so undo the keys that were pressed meanwhile.
    """
    shown, made = st.session_state.setdefault(SHOWN, {}), st.session_state.get(widget, 0)
    if shown.get(f"{widget}-{made}", hour) not in (hour, asked):
        st.session_state[widget] = made = made + 1
    shown.setdefault(key := f"{widget}-{made}", hour)
    return key


def _chosen(key: str, usual: float) -> None:
    """Streamlit also calls this for a widget that has just given way, though nobody touched it."""
    shown = st.session_state[SHOWN]
    if (hour := st.session_state.get(key, shown[key])) != shown[key]:
        st.session_state[HOUR] = LATEST if hour in (None, usual) else float(hour)
        shown[key] = hour
