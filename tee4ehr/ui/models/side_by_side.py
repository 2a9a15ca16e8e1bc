"""The tab "Side by side"."""

import numpy as np
import pandas as pd
import streamlit as st

from drift.text import count
from tee4ehr.analysis import card as cards
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.evaluation import scored_rows, stored_scores
from tee4ehr.analysis.words import words_for
from tee4ehr.cohort import Cohort
from tee4ehr.figures.card import pair_figure
from tee4ehr.training.models import Model
from tee4ehr.ui.common.results import check_match
from tee4ehr.ui.common.sharing import keep_several, pick, toolbar
from tee4ehr.ui.common.shell import Page, offered_models
from tee4ehr.ui.common.text import caveat, literal, score
from tee4ehr.ui.models.scoring import MEASURES, interval_text, of_whom, scored_embeddings

CHANCE = (
    "The chart's intervals are widened for the number of groups and pairs, so that equal models get a winner at most "
    "about 1 time in 20. Each group gives how many of its stays had the outcome; one with too few is left out. "
    "The table has plain 95% intervals. Neither covers what another training seed would give."
)


def side_by_side(page: Page, model: Model, cohort: Cohort) -> None:
    others = {
        name: each for name, each in offered_models(page.workspace, cohort).items() if name != model.name
    }
    if not others:
        st.info("Train another model to compare with.")
        return
    own = [name for name, each in others.items() if each.trained_on(cohort)]
    keep_several("beside", others, own[:1], pinned=True)
    names = st.multiselect(f"Compare **{literal(model.name)}** with", list(others), key="beside")
    if not names:
        return
    models = [model, *(others[name] for name in names)]
    found = [
        scored_embeddings(page, each, cohort, f"beside-score-{each.name}")
        for each in models
        if check_match(each, cohort)
    ]
    embedded = [each for each in found if each]
    if len(embedded) == len(models):
        compared = _side_by_side(
            models, cohort, embedded, [(e.key, m.name) for e, m in zip(embedded, models, strict=True)]
        )
        _verdict(cohort, compared)
        _comparison_table(page, models, cohort, compared)


def _verdict(cohort: Cohort, compared: cards.SideBySide) -> None:
    for sentence in compared.verdict:
        st.markdown(literal(sentence))
    caveat(
        f"On {count(compared.patients, words_for(cohort).stay)} that none of these models saw"
        f"{of_whom(compared.positives, compared.patients, cohort)}.",
        CHANCE,
    )
    if pairs := {f"{each.first} and {each.second}": each for each in compared.pairs}:
        name = pick("Pair", "pair", pairs, width=400) if len(pairs) > 1 else next(iter(pairs))
        st.plotly_chart(pair_figure(pairs[name]), key="pair-chart", config=toolbar("side-by-side"))


def _comparison_table(page: Page, models: list[Model], cohort: Cohort, compared: cards.SideBySide) -> None:
    rows, shared = [], cards.shared_rows(models, cohort)
    for model, entry in zip(models, compared.entries, strict=True):
        # Stored scores count only where they are of just these stays.
        same = np.array_equal(scored_rows(model, cohort), shared)
        scores = stored_scores(page.workspace, model, cohort) if same else None
        rows.append(
            {
                "Model": literal(entry.model),
                "Hours read": f"{entry.hours:g}" if entry.hours else "–",
                "AUROC": interval_text(entry.auroc),
                "AUPRC": interval_text(entry.auprc),
            }
            | {
                MEASURES[field][0]: score(getattr(scores, field, None))
                for field in ("next_event_auroc", "next_event_accuracy", "pattern_similarity")
            }
        )
    table = pd.DataFrame(rows)
    st.table(table.loc[:, (table != "–").any()], hide_index=True, border="horizontal")


@st.cache_resource(max_entries=16, show_spinner="Working out the intervals")
def _side_by_side(
    _models: list[Model], _cohort: Cohort, _embedded: list[Embeddings], key: object
) -> cards.SideBySide:
    return cards.side_by_side(_models, _cohort, _embedded)
