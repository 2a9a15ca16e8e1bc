"""The summary: the verdicts, and then the stories in the order of their lanes. It never says why."""

from collections.abc import Iterator, Sequence

from drift.narrative import caveats, lanes, words
from drift.narrative.stories import MOST_LANES, Story
from drift.narrative.too_few import partly_compared, too_few_periods
from drift.records.analysis import Analysis
from drift.records.characterization import CaseMix
from drift.records.details import AdjustedRate, Share
from drift.records.monitoring import FEWEST_IN_A_SPAN
from drift.records.statements import Statement
from drift.text import listed

Line = tuple[str, tuple[int, ...]]
"""Some sentences, and the places of the findings behind them."""
MOST_LINES, MOST_NAMES = 10, 7
ON_THE_OUTCOME = ("follow_up", "unfinished", "unfinished_survival", "detectable")
SUBJECTS = {
    "patients": "the patients",
    "recording": "the recording",
    "outcome": "the outcome",
    "predictors": "what predicts the outcome",
}


def lines(analysis: Analysis, every: Sequence[Story]) -> list[Line]:
    """What limits the verdict on the outcome follows the outcome's story."""
    said = [(each.kind in ON_THE_OUTCOME, sentence(analysis, each)) for each in analysis.statements]
    opening: list[Line] = [(text, ()) for is_limit, text in said if not is_limit]
    limits: list[Line] = [(text, ()) for is_limit, text in said if is_limit]
    found: list[Line] = [*opening, *model_line(analysis)]
    mix = {story: list(_case_mix(analysis, story)) for story in every if story.theme == "rate"}
    room = MOST_LINES - len(found) - len(limits) - sum(map(len, mix.values()))
    for story in every[: max(room, MOST_LANES)]:
        found.append((lanes.told(analysis, story, every), story.places))
        if story in mix:
            found, limits = [*found, *mix[story], *limits], []
    return [*found, *limits]


def sentence(analysis: Analysis, statement: Statement) -> str:
    match statement.kind:
        case "too_few_periods":
            return too_few_periods(analysis)
        case "too_few_values":
            return "Nothing could be compared: no column has enough values that differ."
        case "overview":
            return _overview(analysis)
        case "partly_compared":
            return partly_compared(analysis)
        case "open_stays":
            return _open_stays(analysis, statement)
        case "follow_up":
            return caveats.follow_up(analysis)
        case "unfinished":
            return caveats.UNFINISHED
        case "unfinished_survival":
            return caveats.UNFINISHED_SURVIVAL
        case "outcome_renamed" | "outcome_unreadable":
            return caveats.unread(analysis, statement)
        case "detectable":
            return caveats.detectable(analysis)


def model_line(analysis: Analysis) -> Iterator[Line]:
    """A model that changed has a story instead."""
    if analysis.model and analysis.model.verdict != "changed":
        yield _model(analysis) + caveats.detectable_decay(analysis), ()


def power_lines(analysis: Analysis) -> list[str]:
    """The lines that only say how large a change would have shown, where some change would have."""
    seen, model = analysis.detectable, analysis.model
    found = []
    if seen and (seen.rise_to, seen.fall_to) != (None, None):
        found += [sentence(analysis, each) for each in analysis.statements if each.kind == "detectable"]
    if (
        model
        and model.verdict == "no evidence"
        and not model.bias
        and model.detectable
        and model.detectable.auroc_fall
    ):
        found += [text for text, _ in model_line(analysis)]
    return found


def verdict_clauses(analysis: Analysis) -> str:
    changed, steady, unclear = (
        [SUBJECTS[topic] for topic, verdict in analysis.verdicts if verdict == wanted]
        for wanted in ("changed", "no evidence", "too few data")
    )
    found, noun = ("{} changed", "change") if analysis.ordered else ("they differ in {}", "difference")
    clauses = [found.format(listed(changed))] if changed else []
    clauses += [f"there is no evidence of a {noun} in {listed(steady, 'or')}"] if steady else []
    clauses += [f"there are too few data to judge {listed(unclear, 'or')}"] if unclear else []
    return "; ".join([*clauses, *caveats.not_compared(analysis)])


def _overview(analysis: Analysis) -> str:
    """A suppressed period has no rows, and so there are more than those that are left."""
    rows = [period.rows for period in analysis.periods]
    labels = [period.label for period in analysis.periods if period.rows] or analysis.labels
    clauses = verdict_clauses(analysis)
    return f"From {labels[0]} to {labels[-1]} ({'over ' * (0 in rows)}{sum(rows):,} rows), {clauses}."


def _open_stays(analysis: Analysis, statement: Statement) -> str:
    def periods(places: Sequence[int]) -> str:
        return words.first_few([analysis.periods[place].label for place in places], MOST_NAMES)

    untested = ""
    if unsettled := statement.unsettled_periods:
        where = "there" if unsettled == statement.open_periods else f"in {periods(unsettled)}"
        untested = f", so the outcome {where} isn't final, and is not compared"
    return f"Some stays of {periods(statement.open_periods)} were still open{untested}."


def _model(analysis: Analysis) -> str:
    assert analysis.model is not None
    overall, bias = analysis.model.overall, analysis.model.bias
    if overall.auroc is None:
        return (
            "There are too few outcomes among the held-out rows to judge the model: a score needs "
            f"{FEWEST_IN_A_SPAN} with the outcome and {FEWEST_IN_A_SPAN} without."
        )
    changed = "changed" if analysis.ordered else "differs by group"
    rest = "is no evidence" if analysis.model.verdict == "no evidence" else "are too few data to tell"
    return (
        f"On held-out rows the model's AUROC is {overall.auroc:.2f}, and it predicts "
        f"{overall.predicted:.1%} where {words.counted(Share.of(overall.outcomes, overall.rows))} "
        f"{analysis.options.outcome_label or 'had the outcome'}; there {rest} that either {changed}."
        + (f" Its risks are too {bias} overall." if bias else "")
    )


def _case_mix(analysis: Analysis, story: Story) -> Iterator[Line]:
    """Whether the case mix accounts for the outcome's change. If only the adjusted rate changed, that is the story."""
    mix, main = analysis.case_mix, story.main
    if mix is None:
        return
    adjusted = [move for move in story.others if isinstance(move.whole.detail, AdjustedRate)]
    if mix.disagreements:
        yield _disagreement(analysis, story, mix), story.places
    elif adjusted:
        move = min(adjusted, key=lambda move: move.start > main.end or move.end < main.start)
        yield lanes.sentence(analysis, move, caveats.MOST_NAMES), move.places
    elif not isinstance(main.whole.detail, AdjustedRate):
        basis = caveats.adjusted_for(mix.adjusted_on)
        yield words.sentence(f"{basis}, there is no evidence that the outcome changed"), story.places


def _disagreement(analysis: Analysis, story: Story, mix: CaseMix) -> str:
    """It compares two single periods. Where the story has told that move, it adds no second pair of figures."""
    split = mix.disagreements[0]
    start, end = map(analysis.labels.index, (split.start, split.end))
    crude = split.after - split.before
    is_told = any(
        move.whole.rises == (crude > 0) and start < move.end and move.start <= end
        for move in story.moves[: lanes.MOST_MOVES + 1]
        if not isinstance(move.whole.detail, AdjustedRate)
    )
    if not is_told or mix.adjusted_changed is None or (mix.adjusted_changed and crude * split.rest >= 0):
        return split.text
    names, move = words.first_few(mix.adjusted_on, caveats.MOST_NAMES), "rise" if crude > 0 else "fall"
    opening = f"From {split.start} to {split.end}, the case mix ({names}) alone predicts"
    if mix.adjusted_changed:
        return f"{opening} a larger {move} than the outcome's: adjusted for that, it {words.moved(split.rest > 0)}."
    return (
        f"{opening} most or all of the outcome's {move}: adjusted for that, there is no evidence of a change."
    )
