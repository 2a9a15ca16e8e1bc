"""What only a researcher needs: the held-out check, another model, the map, the next order and the attention."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from tee4ehr.analysis.comparison.sentences import UNSTEADY
from tee4ehr.analysis.embeddings.maps import FIRST_METHOD
from tee4ehr.analysis.patient.answer import Answer, rival_answer
from tee4ehr.analysis.patient.new_patient import place_on_map
from tee4ehr.analysis.patient.trust import band_of
from tee4ehr.analysis.words import two_places
from tee4ehr.api.study import Study
from tee4ehr.api.workspace import Workspace
from tee4ehr.cohort import Cohort
from tee4ehr.figures.patient import own_attention_figure
from tee4ehr.figures.patient_map import locator
from tee4ehr.training.inputs.matching import LEAST_SHARE, Match
from tee4ehr.training.minimum_events import too_few
from tee4ehr.ui.common.parts import choose_part
from tee4ehr.ui.common.results import dots
from tee4ehr.ui.common.selections import selections
from tee4ehr.ui.common.sharing import ZOOM, csv_button, keep, toolbar
from tee4ehr.ui.common.shell import link, offered_models
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.similar_patients.computing import of_patient, pool_for, trust_in
from tee4ehr.ui.similar_patients.controls import Question
from tee4ehr.ui.similar_patients.neighbor_tables import alike_in, compared, figures, note_shown
from tee4ehr.ui.similar_patients.neighbor_tabs import NO_NEIGHBORS, draw_rasters
from tee4ehr.ui.similar_patients.patient_picker import open_stay
from tee4ehr.ui.similar_patients.wording import SIMILARITY, span, text_table

PARTS = {
    "trust": "Can I trust it?",
    "models": "Two models",
    "map": "On the map",
    "next": "Expected next",
    "attention": "Attention",
}
CHART, NEW_ROW = "locator", -1
LABS, MOST_EVENTS = 12, 100


def research(workspace: Workspace, question: Question, found: Answer | None) -> None:
    match choose_part("part", PARTS):
        case "next":
            _next_labs(question)
        case "attention":
            _attention(question)
        case _ if found is None:
            st.caption(NO_NEIGHBORS)
        case "trust":
            _can_i_trust_it(found)
        case "models":
            _two_models(workspace, question, found)
        case "map":
            _on_the_map(question, found)


def _can_i_trust_it(found: Answer) -> None:
    if (ready := trust_in(found)) is None:
        return
    if (checked := ready[0]) is None:
        st.info("This needs more patients that the model never saw.")
        return
    search, label = found.search, found.pool.cohort.settings.outcome_label
    when = "on whole stays" if found.pool.hour is None else f"at hour {found.pool.hour:g}"
    lines = [
        f"The same search was made for **{checked.held_out:,} patients that the model never saw**: {when}, "
        f"with {search.k} neighbors, alike in {alike_in(found)}"
        + (", under the same filters." if search.same or search.where else "."),
        f"- 95% of them had a neighbor within a distance of {checked.far:.2f}. This patient's nearest is at "
        f"**{found.found['distance'].iloc[0]:.2f}**: {'a' if checked.close_match(found.found) else 'no'} close match.",
    ]
    if checked.auroc is not None:
        ends = checked.auroc_interval
        sure = f" (95% interval {ends[0]:.2f} to {ends[1]:.2f})" if ends else ""
        own = f" The model's own risk has {checked.model_auroc:.2f}." if checked.model_auroc else ""
        lines.append(
            f"- For the {checked.scored.known:,} with a known outcome, the neighbors' outcomes foretold it with an "
            f"**AUROC of {checked.auroc:.2f}**{sure}.{own}"
        )
    elif checked.too_few:
        lines.append(f"- {too_few('them')}")
    st.markdown("\n".join(lines))
    if checked.auroc is not None:
        bands = [
            {
                f"Share of neighbors who {label}": name
                + " (as for this patient)" * (name == band_of(found.near)),
                "What happened to the held-out patients": outcomes.sentence(label) if outcomes.known else "–",
                "95% interval": span(outcomes),
            }
            for name, outcomes in checked.bands.items()
        ]
        text_table(pd.DataFrame(bands), "held-out-check")


def _two_models(workspace: Workspace, question: Question, found: Answer) -> None:
    own, cohort = question.results.model, question.results.cohort
    models = {
        name: model
        for name, model in offered_models(workspace, cohort).items()
        if name != own.name
        and Match.of(model.card.inputs, cohort, model.alignment(cohort)).share >= LEAST_SHARE
    }
    if not models:
        st.info("This needs a second model, such as one of the variant DAM, which doesn't read the ordering.")
        link("Models", "Train one")
        return
    names = sorted(
        models,
        key=lambda name: (
            not models[name].trained_on(cohort),
            models[name].card.recipe.architecture.tee,
        ),
    )
    keep("against", names, names[0])
    other = models[st.selectbox("Compare with", names, key="against", width=300)]
    rival = pool_for(Study(workspace, other, cohort), question)
    if rival is None:
        return
    both = found, rival_answer(found, rival)
    note_shown(*both)
    for each, column in zip(both, st.columns(2, border=True), strict=True):
        near, similarity = each.near, two_places(each.found["pattern_similarity"].mean())
        outcomes = f"; {literal(near.sentence(cohort.settings.outcome_label))}" if near.known else ""
        column.markdown(
            f"**{literal(each.pool.model.name)}**, by {alike_in(each)}  \n"
            f"Mean pattern similarity **{similarity}**{outcomes}"
        )
    for each, key in zip(both, ("first-model", "second-model"), strict=True):
        st.markdown(f"The nearest by **{literal(each.pool.model.name)}**")
        draw_rasters(question, each, 0, key)
    common = len(set(found.found["row"]) & set(both[1].found["row"]))
    caveat(f"{common} of the {len(found.found)} neighbors are the same.", SIMILARITY.format(question.words))
    text_table(
        pd.concat([compared(each).assign(Model=each.pool.model.name) for each in both]).fillna("–"),
        "two-models",
        pd.concat([figures(each) for each in both]),
    )


def _on_the_map(question: Question, found: Answer) -> None:
    results, patient = question.results, question.patient
    note_shown(found)
    drawn, row = dots(results, selections(results.cohort).choices.get("method", FIRST_METHOD)), patient.row
    words, mapped = question.words, results.model.horizon(results.cohort)
    when = "at its end" if mapped is None else f"at hour {mapped:g}"
    early = question.hour != mapped
    note = f"Each dot is a {words.stay} **{when}**" + f", not at hour {question.hour or 0:g}" * early + "."
    if early or patient.new or row not in drawn.rows:
        # The patient's own dot would tell what became of them.
        others = np.ones(len(drawn.rows), dtype=bool) if patient.new else drawn.rows != row
        place, row = place_on_map(found.pool, patient, drawn.rows, drawn.places), NEW_ROW
        drawn = replace(
            drawn,
            places=np.vstack([drawn.places[others], place]),
            rows=np.append(drawn.rows[others], row),
            ids=np.append(drawn.ids[others], patient.id),
            notes=np.append(drawn.notes[others], ""),
        )
        note += f" This {words.patient} is placed among the nearest {words.stay}s."
    st.markdown(note)
    st.plotly_chart(
        locator(drawn, row, found.found["row"].tolist()).update_layout(height=380),
        key=CHART,
        on_select=lambda: _clicked(results.cohort),
        selection_mode="points",
        config=toolbar("map") | {"scrollZoom": True},
    )
    if drawn.sample_note:
        st.caption(drawn.sample_note)


def _next_labs(question: Question) -> None:
    from tee4ehr.analysis.patient.outlook import forecast

    if question.hour is None:
        st.info(f"Nothing comes after the end of the {question.words.stay}. Choose an earlier hour.")
        return
    expected, words = of_patient(question, forecast), question.words
    if expected is None:
        st.info("This model doesn't predict orders. Choose one that was trained with a point-process loss.")
        return
    when = "This model predicts what comes next, but not when."
    if expected.wait:
        early, middle, late = (f"{hours:.2g}" if hours < 10 else f"{hours:.0f}" for hours in expected.wait)
        when = (
            f"The next {words.panel} is expected in about **{middle} {words.time_unit}** "
            f"(80% chance: between {early} and {late})."
        )
    if not question.future:
        expected = replace(expected, labs=expected.labs.assign(came=None), came_after=None)
    if expected.came_after is not None:
        when += f" In the record it came after {expected.came_after:.1f}."
    st.markdown(when)
    labs = expected.labs
    labs = labs[(labs.index < LABS) | labs["came"].eq(True)]
    table = pd.DataFrame({words.lab.capitalize(): labs["name"], "Group": labs["panel"]})
    table["Chance that it is included"] = labs["chance"].map("{:.0%}".format)
    if expected.came_after is not None:
        table["It was"] = np.where(labs["came"], "yes", "no")
    text_table(table, "next-labs", expected.labs)
    st.caption("What this hospital tends to order next, and no advice on what to order.")


def _attention(question: Question) -> None:
    from tee4ehr.analysis.patient.outlook import own_attention

    looks, words = of_patient(question, own_attention), question.words
    if looks is None:
        st.info("This model has no event encoder, so it has no attention between orders.")
        return
    if len(looks.hours) < 2 or np.isnan(looks.weights).all():
        st.info(f"There are too few {words.panel}s by this hour. Choose a later one.")
        return
    last = slice(-MOST_EVENTS, None)
    cut = f" The last {MOST_EVENTS} of {len(looks.hours):,} are shown." * (len(looks.hours) > MOST_EVENTS)
    st.caption(
        f"How much each {words.panel} (a row) looks back at each earlier one, in the model's last layer. "
        f"That shows what the model reads, and no cause.{cut}"
    )
    if not question.results.model.card.attention_repeats:
        st.caption(UNSTEADY)
    figure = own_attention_figure(looks.hours[last], looks.panels[last], looks.weights[last, last], words)
    st.plotly_chart(figure, key="own-attention", config=toolbar("attention", *ZOOM))
    names = [f"{hour:.2f} {panel}" for hour, panel in zip(looks.hours, looks.panels, strict=True)]
    csv_button(pd.DataFrame(looks.weights, names, names), "attention", index=True)


def _clicked(cohort: Cohort) -> None:
    points = st.session_state[CHART]["selection"]["points"]
    if points and (row := int(points[-1]["customdata"])) != NEW_ROW:
        open_stay(cohort, row)
