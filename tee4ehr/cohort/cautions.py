"""The fixed words of each kind of caution. Around them it may quote variables and counts."""

BY_THE_DAY = "Admissions are known only to the day, so hours count from that day's midnight."
NO_WINDOW = (
    "Without a window, models read each stay to its end, and how a record ends can give the outcome away."
)
IMPOSSIBLE_VALUES = "are impossible, and were left out."
TAKEN_TO_HAVE_ENDED = "They are taken to have ended, so models leave out the least tested stays."
LAST_ROW_AS_END = "so the outcome takes their last row for it."
SHORT_FOLLOW_UP = "have an outcome only if they came back already"
OTHER_OUTCOME = "It was adapted from a model whose outcome has another name:"

IN_GENERAL = {
    OTHER_OUTCOME: f"{OTHER_OUTCOME} check that the two are the same.",
    BY_THE_DAY: BY_THE_DAY,
    NO_WINDOW: NO_WINDOW,
    IMPOSSIBLE_VALUES: f"Many values of some variables {IMPOSSIBLE_VALUES}",
    TAKEN_TO_HAVE_ENDED: f"Some stays have no known end. {TAKEN_TO_HAVE_ENDED}",
    LAST_ROW_AS_END: f"The files give no end for some stays, {LAST_ROW_AS_END}",
    SHORT_FOLLOW_UP: f"The records' last stays {SHORT_FOLLOW_UP}, which raises the rate.",
}
OF_ANOTHER_KIND = "The import left a caution, which the Data page shows."


def in_general(caution: str) -> str:
    """The line for its kind, which holds nothing of the data."""
    return next((line for words, line in IN_GENERAL.items() if words in caution), OF_ANOTHER_KIND)
