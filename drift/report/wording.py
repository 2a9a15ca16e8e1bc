"""What the page and the report both say around the results."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from drift import icd
from drift.records.analysis import Analysis
from drift.records.characterization import OutcomeProfile


class Topic(NamedTuple):
    title: str
    meaning: str


class Caption(str):
    """A report shows it whole. A page shows its `line`, with `more` behind it."""

    line: str
    more: str

    def __new__(cls, line: str, more: str) -> "Caption":
        whole = super().__new__(cls, f"{line} {more}")
        whole.line, whole.more = line, more
        return whole

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Caption, (self.line, self.more)


TOPICS = {
    "patients": Topic("Patients", "Who they are and what they have"),
    "recording": Topic("Recording", "Blanks, how often things are ordered, and the codes in use"),
    "outcome": Topic("Outcome", "How often it happens"),
    "predictors": Topic("Predictors", "What goes with the outcome"),
    "model": Topic("Model", "Its AUROC and calibration, on patients that it never saw"),
}
VERDICTS = {
    "changed": "Changed",
    "no evidence": "No sign of change",
    "too few data": "Too few data",
    "not run": "Not run",
}
GROUP_VERDICTS = VERDICTS | {"changed": "Groups differ", "no evidence": "No sign of a difference"}
GUARANTEE = (
    "Where nothing changes, at most 1 in 20 analyses hold any finding. "
    "A finding says what changed and what changed with it, not why."
)
BANDS = {
    "shuffle": Caption(
        "Grey is what chance alone gives at each period's size.",
        "Where nothing changes, fewer than 1 in 20 timelines have any point above it.",
    ),
    "2sd": Caption(
        "Grey ends 2 SD above each metric's own mean.",
        "That marks periods that stand out from the others, "
        "and is no test: it can miss a lasting change, and mark chance.",
    ),
}
HELD_OUT = Caption(
    "Only patients that the model never saw, with 95% intervals.",
    "Periods with few outcomes are joined to their neighbours.",
)
HEATMAP = Caption(
    "A grey cell is within its band.", "A blank counts as a value, so changes in recording show too."
)
DESCRIPTIVE = Caption("This describes, and tests nothing.", "Small periods vary a lot by chance.")
SHIFTS = Caption(
    "Grey bars are what shuffled periods give.",
    "Only a coloured move is beyond chance and borne out by the counts.",
)
CLUSTERS = (
    "Spectral clustering of each row's TF-IDF, with the number of clusters that has the best silhouette."
)

FOR_GROUPS = {
    "Which columns differ, and when": "Which columns differ, and where",
    "Any column over time": "Any column by group",
    "Any code over time": "Any code by group",
    "What moved toward the outcome, and away from it": "What lies closer to the outcome, and further from it",
    "Follow a code or value through time": "Compare a code or value between the groups",
    "The outcome over time": "The outcome by group",
    "How far the average patient has moved": "How far the average patient lies from the rest's",
    "Similarity to the outcome over time": "Similarity to the outcome by group",
    "The clusters over time": "The clusters by group",
    HELD_OUT: Caption(
        "Only patients that the model never saw, with 95% intervals.",
        "Groups with few outcomes are left out.",
    ),
    DESCRIPTIVE: Caption("This describes, and tests nothing.", "Small groups vary a lot by chance."),
    SHIFTS: Caption(
        "Grey bars are what shuffled groups give.",
        "Only a coloured bar is beyond chance and borne out by counts.",
    ),
    BANDS["shuffle"]: (
        Caption(
            "Each group against the rest.",
            "Grey is what chance alone gives at its size. Where the groups "
            "are alike, fewer than 1 in 20 analyses have any point above it.",
        )
    ),
    BANDS["2sd"]: (
        Caption(
            "Grey ends 2 SD above each metric's own mean.",
            "That marks groups that stand out from the others, "
            "and is no test: it can miss a difference, and mark chance.",
        )
    ),
}


def suited(result: Analysis, text: str) -> str:
    """A heading or a caption, without its time where the periods are groups."""
    return text if result.ordered else FOR_GROUPS.get(text, text)


def most_informative(profiles: dict[str, OutcomeProfile]) -> list[str]:
    """Numbers whose median takes several values come first, such as age."""
    return sorted(
        profiles,
        key=lambda name: profiles[name].statistic != "median" or len(set(profiles[name].with_outcome)) < 4,
    )


def adjusted_on(result: Analysis) -> str:
    assert result.case_mix is not None
    return Caption(
        f"Adjusted on: {', '.join(result.case_mix.adjusted_on)}.",
        "What isn't recorded can't be adjusted for.",
    )


def trained_on(result: Analysis) -> str:
    assert result.performance is not None
    return f"Trained on the periods up to {result.performance.trained_until}, and scored on each later one."


def code_title(result: Analysis, feature: str, code: str) -> str:
    """A code of one of the result's lists, with its meaning where that is known."""
    lists = result.options.code_lists.items()
    systems = (
        system
        for pattern, system in lists
        if feature == pattern or fnmatchcase(feature.casefold(), pattern.casefold())
    )
    return f"{code} {icd.describe(code, next(systems, 'text')) or ''}".strip()
