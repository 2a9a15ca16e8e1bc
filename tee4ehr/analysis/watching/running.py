"""A run of a watch on a stored cohort."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.errors import InputError, Option
from drift.progress import Progress, silent
from tee4ehr.analysis.monitoring.cohort_table import has_dates
from tee4ehr.analysis.watching import budget
from tee4ehr.analysis.watching.calendar import FREQUENCY, MOST_STAYS_END, Calendar, numbered, parts_of
from tee4ehr.analysis.watching.looking import Batch, Watcher, news
from tee4ehr.analysis.watching.reading import inputs_of, read_inputs, settled, stay_arrays, still_open
from tee4ehr.analysis.watching.records import Baseline, Finding, Memory, Plan, Watch
from tee4ehr.analysis.watching.stays import StayArrays
from tee4ehr.analysis.watching.store import one_at_a_time, save_watch, stored_watch
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.task import Definition
from tee4ehr.training.models import Model
from tee4ehr.workspace import Workspace, content_key

LEAST_PEOPLE = 20
"""In a look, and in the baseline. A period with fewer is joined to the next."""
AMPLE = 1000
"""Stays. A first import with fewer takes the following appends into the baseline, though never the latest."""


@dataclass(frozen=True)
class Run:
    watch: Watch
    findings: list[Finding]
    """The open ones, and those that this run resolved."""
    started: bool = False
    replaced: bool = False
    """Whether an earlier watch was given up, since its model or cohort had been replaced."""
    looked: bool = False


def watch(
    workspace: Workspace,
    model: Model,
    cohort: Cohort,
    period: str | None = None,
    *,
    baseline: str | None = None,
    restart: bool = False,
    progress: Progress = silent,
) -> Run:
    if period is not None and period not in FREQUENCY:
        raise InputError(Option("period"), f" is month, quarter or year, not '{period}'.")
    with one_at_a_time(workspace):
        cohort = workspace.cohort(cohort.name)  # An older handle would miss the latest appends.
        try:
            stored = stored_watch(workspace, model.name, cohort.name)
        except InputError:
            if not restart:
                raise
            stored = None
        old = stored if stored and applies(stored, model, cohort) else None
        if old and not restart:
            _check_unchanged(old, period, baseline)
            if old.fingerprint == cohort.fingerprint:
                return Run(old, [each.model_copy(update={"status": "ongoing"}) for each in old.memory.open])
            begun = old
        else:
            begun = _begin(model, cohort, period, baseline, old, restart=restart)
        now = _look(model, cohort, begun, progress)
        save_watch(workspace, now)
    before, after = begun.memory, now.memory
    return Run(
        now, news(before, after), begun is not old, bool(stored and not old), after.looks != before.looks
    )


def applies(stored: Watch, model: Model, cohort: Cohort) -> bool:
    """Whether it is of this very model and cohort, and not of others that had their names."""
    return stored.question == _question(model, cohort) and stored.records in (None, _records(cohort))


def _question(model: Model, cohort: Cohort) -> str:
    card, task = model.card, cohort.task
    trained = card.cohort_fingerprint, card.seed, card.threshold, card.pattern.centre
    calibration = card.calibration and card.calibration.model_dump(mode="json")
    return content_key("watch", trained, calibration, task.where, task.window, task.outcome)


def _records(cohort: Cohort) -> str | None:
    definition = Definition.read(cohort.folder)
    return definition.records if definition else None


def _check_unchanged(old: Watch, period: str | None, baseline: str | None) -> None:
    plan = old.plan
    if plan.period and period not in (None, plan.period):
        raise InputError(f"This watch goes by {plan.period}. To change that, add ", Option("restart"), ".")
    if baseline is not None and _limits(baseline, plan.period) != (plan.first, plan.last):
        raise InputError("This watch has another baseline. To change it, add ", Option("restart"), ".")


def _limits(baseline: str, period: str | None) -> tuple[int | None, int | None]:
    """The numbers of the first and the last period of `FROM..TO`."""
    if period is None:
        raise InputError(Option("baseline"), " needs dates of admission, and this cohort has none.")
    first, dots, last = (each.strip() for each in baseline.partition(".."))
    ends = [(first, "start"), (last if dots else first, "end")]
    try:
        low, high = (
            pd.Period(text).asfreq(FREQUENCY[period], how).ordinal if text else None for text, how in ends
        )
    except (ValueError, AttributeError) as error:
        raise InputError(
            Option("baseline"), f" is a span such as 2023, 2023-01..2023-06 or ..2023-06, not '{baseline}'."
        ) from error
    return low, high


def _begin(
    model: Model,
    cohort: Cohort,
    period: str | None,
    baseline: str | None,
    old: Watch | None,
    *,
    restart: bool,
) -> Watch:
    """A restart takes all stays so far or, where findings are open, those since the latest of them began."""
    model.match(cohort)
    numbers, deliveries = numbered(cohort, old.deliveries if old else ())
    unit = (period or (old and old.plan.period) or "month") if has_dates(cohort) else None
    parts, first, last = len(deliveries), None, None
    if baseline is not None:
        first, last = _limits(baseline, unit)
    elif not restart:
        sizes = np.bincount(numbers[parts_of(cohort)["first"].to_numpy()], minlength=parts).cumsum()
        parts = max(1, min(int(np.searchsorted(sizes, AMPLE)) + 1, parts - 1))
    elif old and (since := {each.since for each in old.memory.open}):
        first = max((look.number for look in old.memory.looks if look.label in since), default=None)
        if first is not None and unit != old.plan.period:
            began = old.plan.period and pd.Period(ordinal=first, freq=FREQUENCY[old.plan.period])
            first = began.asfreq(FREQUENCY[unit], "start").ordinal if began and unit else None
    return Watch(
        model=model.name,
        cohort=cohort.name,
        question=_question(model, cohort),
        records=_records(cohort),
        deliveries=deliveries,
        read=tuple(read_inputs(model, cohort)),
        plan=Plan.model_validate({"period": unit, "parts": parts, "first": first, "last": last}),
        baseline=Baseline(stays=0),
    )


def _look(model: Model, cohort: Cohort, watch: Watch, progress: Progress) -> Watch:
    plan, (numbers, deliveries) = watch.plan, numbered(cohort, watch.deliveries)
    if plan.period and not has_dates(cohort):
        raise InputError("The cohort has lost its dates. Start the watch anew with ", Option("restart"), ".")
    calendar = Calendar.of(cohort, numbers[parts_of(cohort)["first"].to_numpy()], plan.period)
    early = (calendar.arrival < plan.parts) & (
        calendar.number <= (np.inf if plan.last is None else plan.last)
    )
    ready = settled(model, cohort, calendar.elapsed)
    old = early & ready & (calendar.number >= (-np.inf if plan.first is None else plan.first))
    if len(np.unique(cohort.persons[old])) < LEAST_PEOPLE:
        raise InputError(
            f"A baseline needs the stays of {LEAST_PEOPLE} people, and this one has fewer. Choose another with ",
            Option("restart"),
            " and ",
            Option("baseline"),
            ".",
        )
    groups = _groups(calendar.number, cohort.persons, ready & ~early)
    # Older looks are in no span of any test that is still to come.
    done = [look.number for look in watch.memory.looks if look.judged][-max(budget.SPANS) :]
    groups = {number: rows for number, rows in groups.items() if number >= min(done, default=number)}
    rows = np.sort(np.concatenate([np.flatnonzero(old), *groups.values()]))
    lengths = cohort.patients["end_hour"].to_numpy()[old & ~still_open(cohort)]
    followed = calendar.elapsed >= (np.quantile(lengths, MOST_STAYS_END) if len(lengths) else np.inf)
    inputs, read = inputs_of(cohort, watch.read), read_inputs(model, cohort)
    stays = stay_arrays(model, cohort, rows, inputs, followed, progress)

    periods = [
        stays.take(old[rows] & (calendar.number[rows] == each)) for each in np.unique(calendar.number[old])
    ]
    watcher = Watcher(stays.take(old[rows]), periods, inputs, model.card.threshold)
    batches = []
    for number, own in groups.items():
        taken = stays.take(np.searchsorted(rows, own))
        batches.append(
            Batch(number, calendar.label(number), taken, calendar.complete(number), _content(taken, read))
        )
    memory = watcher.run(watch.memory, batches, [each for each in inputs if each.key not in read])
    changes: dict[str, object] = {
        "deliveries": deliveries,
        "records": _records(cohort),
        "memory": _with_successors(memory, cohort, watch.read),
        "fingerprint": cohort.fingerprint,
        "detectable": _detectable(watcher, batches),
    }
    if not watch.baseline.stays:
        months = cohort.patients["admitted"][old].dropna().dt.strftime("%Y-%m") if plan.period else ()
        span = {"first": min(months), "last": max(months)} if len(months) else {}
        changes["baseline"] = Baseline(
            stays=int(old.sum()), threshold=watcher.threshold, **span, **watcher.scores.model_dump()
        )
    return watch.model_copy(update=changes)


def _groups(number: np.ndarray, person: np.ndarray, new: np.ndarray) -> dict[int, np.ndarray]:
    groups, waiting = {}, np.empty(0, dtype=int)
    for each in np.unique(number[new]).tolist():
        waiting = np.union1d(waiting, np.flatnonzero(new & (number == each)))
        if len(np.unique(person[waiting])) >= LEAST_PEOPLE:
            groups[each], waiting = waiting, waiting[:0]
    return groups


def _content(stays: StayArrays, read: list[str]) -> str:
    """Outcomes are no part of it: their arrival is no reason to test the feed again."""
    digest = hashlib.sha256(repr(read).encode())
    for array in (stays.rows, np.nan_to_num(stays.value), np.nan_to_num(stays.converted)):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def _detectable(watcher: Watcher, batches: list[Batch]) -> float | None:
    if watcher.reference is None:
        return None
    sizes = [
        size for each in batches if each.complete and (size := np.count_nonzero(~np.isnan(each.stays.risk)))
    ]
    return round(watcher.reference.detectable(float(np.median(sizes))), 2) if sizes else None


def _with_successors(memory: Memory, cohort: Cohort, read: tuple[str, ...]) -> Memory:
    """An import stores a test that comes in a unit that it can't convert as a variable of its own."""
    first = {each.name for each in cohort.records.parts[0].manifest.settings.variables}
    later = [each.name for each in cohort.settings.variables if each.name not in first]
    later = [name for name in later if f"variable:{name}" not in read]
    findings = []
    for each in memory.findings:
        named = (
            name
            for name in later
            if each.kind == "missing" and name.startswith(f"{each.subject.partition(' (')[0]} (")
        )
        findings.append(
            each if each.status == "resolved" else each.model_copy(update={"successor": next(named, None)})
        )
    return memory.model_copy(update={"findings": tuple(findings)})
