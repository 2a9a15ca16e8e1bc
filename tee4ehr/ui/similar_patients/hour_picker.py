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
"""The end of the model's window or, without one, of each stay."""


def choose_hour(
    results: Prepared,
    patient: Patient,
    future: bool,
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
    steps, end = offered_hours(model, cohort).tolist(), LATEST if horizon is None else horizon
    hour = min(asked, end)
    if patient.new:
        hour, why = (
            min(hour, latest),
            "The model reads no further" if latest == horizon else "The record goes no further",
        )
    elif latest < hour < LATEST:
        hour, why = _landmark(steps, latest), f"This {words.stay} can't be read "
        why += f"past {latest:g} {words.time_unit}" if future else "there"
    else:
        why = "The model reads no further"
    if hour < asked < LATEST:
        notices.info(f"{why}, so {hour:g} {words.time_unit} is shown in place of {asked:g}.")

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


def _landmark(steps: list[float], latest: float) -> float:
    """The scale's end, its half, its quarter and so on: the first at which a stay that left early was still there.

    Its own last hour would tell when it ended, and show the patient on the brink of the outcome.
    """
    last = len(steps) - 1
    landmarks = (steps[last >> halvings] for halvings in range(last.bit_length() + 1))
    return next((hour for hour in landmarks if hour <= latest), latest)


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
