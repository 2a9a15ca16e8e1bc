"""The tab "Train a model"."""

import streamlit as st

from drift.tables import filter_rows
from drift.text import count
from tee4ehr.analysis.first_model import usual_options
from tee4ehr.analysis.words import words_for
from tee4ehr.api.requests import TrainRequest
from tee4ehr.cohort import Cohort
from tee4ehr.training.options import Options
from tee4ehr.training.recipes import LOSSES, PRESETS, VARIANTS
from tee4ehr.ui.common import catalog
from tee4ehr.ui.common.jobs import start
from tee4ehr.ui.common.shell import Page, offered_models
from tee4ehr.ui.common.text import caveat, literal

TRAINING = "train"
PRESET_TITLES = {
    "default": "default: quick and accurate",
    "portable": "portable: for other hospitals too",
    "best": "best: a blend, and slower",
    "paper": "paper: its sizes, and slow",
    "sequences": "sequences: events only",
}
DEVICES = {"cpu": "Processor", "auto": "GPU, if there is one"}


def train_form(page: Page, cohort: Cohort, *, busy: bool) -> None:
    stay, usual = words_for(cohort).stay, usual_options(cohort)
    with st.form("train-form"):
        split = (
            "The cohort's own split sets some aside for validation and the test."
            if cohort.settings.split
            else "Some are set aside for validation and the test, and one person's are kept together."
        )
        caveat(
            f"On the {count(int(cohort.eligible.sum()), f'usable {stay}')} of **{literal(cohort.name)}**.",
            f"{split} With the map, it takes a few minutes for 10,000 {stay}s, and goes on if you leave this page.",
        )
        first, second = st.columns(2)
        name = first.text_input("Name of the new model").strip()
        preset = second.selectbox(
            "Preset",
            list(PRESETS),
            index=list(PRESETS).index(usual.preset),
            format_func=lambda preset: PRESET_TITLES.get(preset, preset),
        )
        with st.expander("More choices"):
            chosen = {"preset": preset} | _run_choices(cohort, usual) | _paper_choices(page, cohort)
        submitted = st.form_submit_button("Train", type="primary", disabled=busy)
    if submitted:
        with page.plain_errors():
            catalog.check_new_name(page.workspace, "model", name)
            options = Options.model_validate(chosen)
            options.recipe()
            filter_rows(cohort.patients, options.test)
            request = TrainRequest(cohort=cohort.name, name=name, options=options)
            start(page, page.own(TRAINING), f"Train {name}", request)
            st.rerun()


def _run_choices(cohort: Cohort, usual: Options) -> dict[str, object]:
    first, second, third = st.columns(3)
    chosen = {
        "epochs": first.number_input("Epochs", 1, 1000, None, placeholder="As in the preset"),
        "seed": second.number_input("Seed", 0, 2**32 - 1, 0, help="The same seed gives the same model."),
        "device": third.selectbox("Device", list(DEVICES), format_func=DEVICES.__getitem__),
        "self_supervised": st.checkbox(
            "Self-supervised",
            usual.self_supervised,
            disabled=cohort.manifest.outcome_rate is None,
            help="Keeps the outcome out of the map and the neighbors. A cohort without outcomes always trains so.",
        ),
    }
    return chosen | {"test": held_out_conditions()}


def held_out_conditions() -> list[str]:
    held_out = st.text_area(
        "Hold out for the test",
        height=68,
        placeholder="A random share, or such as: admitted=2023-01..",
        help="Later dates or a site: one condition a line, as COLUMN=V1,V2 or COLUMN=LOW..HIGH. "
        "Stays that meet them all are never trained on.",
    )
    return [line.strip() for line in held_out.splitlines() if line.strip()]


def _paper_choices(page: Page, cohort: Cohort) -> dict[str, object]:
    models = offered_models(page.workspace, cohort)
    first, second, third = st.columns(3)
    return {
        "variant": first.selectbox(
            "Variant from the paper",
            list(VARIANTS),
            index=None,
            format_func=lambda variant: VARIANTS[variant].title,
            placeholder="None",
            help="TEE reads the order of events, and DAM the values. A TEE in brackets is pretrained, then frozen.",
        ),
        "loss": second.selectbox(
            "Loss for the next event",
            list(LOSSES),
            index=None,
            format_func=lambda loss: LOSSES[loss],
            placeholder="As in the variant or preset",
            help="AE predicts what comes next. The point processes (PP) also predict when.",
        ),
        "pretrained": third.selectbox(
            "Pretrained TEE",
            [name for name, model in models.items() if model.card.recipe.architecture.tee],
            index=None,
            placeholder="None",
            help="Takes that model's event encoder, frozen.",
        ),
    }
