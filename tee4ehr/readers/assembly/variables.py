"""From the names and units that the records have to the cohort's variables."""

import re
from collections import defaultdict
from difflib import get_close_matches

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from drift.errors import InputError
from drift.tables.placeholders import CODES
from drift.tables.results import Kind
from drift.text import some
from tee4ehr.cohort import Records, Settings, Variable
from tee4ehr.concepts import is_vital, named, unit_key
from tee4ehr.readers.assembly import values
from tee4ehr.readers.assembly.records import Ledger, single, store
from tee4ehr.readers.assembly.scales import NO_UNIT, Corrections, Source, Target, folded, settle
from tee4ehr.readers.options import ImportOptions

MAX_VARIABLES = 50_000
LEFT_BY_CHOICE = "variable left out by choice"
DEFAULT_EVENTS = 200
SAMPLED_STAYS = 500
NO_VALUES = values.Histogram(np.empty(0), np.empty(0, int))


def name_variables(
    database: DuckDBPyConnection,
    options: ImportOptions,
    known: Settings,
    ledger: Ledger,
    stored: Records | None,
    exported: bool = False,
) -> tuple[Variable, ...]:
    """Makes the table `variables` and the view `named`, and counts the rows and the values that are left out.

    A test that is among the `stored` variables gets the name and the unit that it has there.
    An `exported` cohort's values were settled before, and stay as they are.
    """
    before = stored.settings.variables if stored is not None else ()
    pairs = _pairs(database)
    own = [without_unit(each.name, each.unit) for each in before]
    tests = _tests(pd.Series([*own, *pairs["variable"]], dtype="str"), options.rename).to_numpy()
    pairs["test"] = pd.Series(tests[len(own) :], dtype="str")
    pairs["source"] = pairs.groupby(["test", pairs["unit"].map(unit_key)], sort=False).ngroup()
    described = {variable.name: variable for variable in known.variables}
    earlier = _stored_targets(stored, tests[: len(own)])
    rules, variables = _settled(database, pairs, options, described, earlier, ledger, exported and not before)
    pairs = pairs.join(rules, on="source")
    pairs["ignored"] = pairs["test"].str.casefold().isin([name.casefold() for name in options.ignore])
    pairs["least"] = np.where(pairs["name"].isin([each.name for each in before]), 1, options.min_stays)
    pairs["code"] = pd.factorize(pairs["name"], sort=True)[0]
    pairs["numbers"] = pairs.groupby("code")["numbers"].transform("sum")
    pairs["worded"] = pairs["numbers"] == 0
    store(database, "pairs", pairs)
    value, change = values.value_columns(database, pairs, options.missing)
    database.execute(
        f"""
        CREATE VIEW coded AS
        SELECT linked.* REPLACE ({value} AS value), {change} AS change, code, ignored, worded, pairs.least AS fewest
        FROM linked LEFT JOIN pairs ON linked.variable = pairs.variable AND coalesce(linked.unit, '') = pairs.unit;
        CREATE TABLE reach AS
        SELECT code, count(DISTINCT number) AS stays, min(fewest) AS needed, {values.COUNTS}
        FROM coded WHERE problem IS NULL AND NOT ignored GROUP BY code;
        CREATE VIEW named AS
        SELECT coded.* REPLACE (CASE
            WHEN problem IS NOT NULL THEN problem
            WHEN ignored THEN '{LEFT_BY_CHOICE}'
            WHEN stays < needed THEN 'variable occurs in fewer than {options.min_stays} stays'
        END AS problem) FROM coded LEFT JOIN reach USING (code)
        """
    )
    reach = database.sql("FROM reach WHERE stays >= needed").df()
    all_kept = len(reach) == pairs["code"].nunique() and not pairs["ignored"].any()
    ledger.drop(
        database,
        f"""SELECT problem, 1 AS rows, line, coalesce(stay, person) AS who, variable,
                  coalesce(written, stamp::VARCHAR, 'hour ' || hour) AS time, coalesce(text, value::VARCHAR) AS value
        FROM {"linked" if all_kept else "named"} WHERE problem IS NOT NULL""",
    )
    table = pairs.drop_duplicates("code").merge(reach, on="code").sort_values("code", ignore_index=True)
    titles = [variables[name].title for name in table["name"]]
    values.note_values(database, ledger, table.assign(name=titles))
    chosen = _as_now(options, set(table["name"]))
    if (
        options.is_saved
        and chosen
        and not before
        and not {*map(str.casefold, chosen)} & {*map(str.casefold, [*table["name"], *table["test"]])}
    ):
        ledger.notes.append(f"Chosen as events, but not in the data: {some(chosen)}.")
        chosen = ()
    if before and chosen is not None:
        table["event"] = table["name"].isin(chosen) | table["test"].isin(chosen)
    else:
        table["event"] = _events(table, chosen, variables, ledger)
    was_event = {each.name: each.event for each in before}
    table["event"] = np.array(
        [was_event.get(*pair) for pair in zip(table["name"], table["event"], strict=True)], bool
    )
    store(database, "variables", table[["code", "name", "event"]])
    return tuple(
        variables[name].model_copy(update={"event": bool(event)})
        for name, event in zip(table["name"], table["event"], strict=True)
    )


def without_unit(name: str, unit: str) -> str:
    """The test's own name, where a variable is named for one of its several units."""
    return name.removesuffix(f" ({unit or NO_UNIT})")


def chosen_events(
    names: list[str], aliases: list[str], chosen: tuple[str, ...], notes: list[str]
) -> list[bool]:
    """Which variables the user chose, by either name. Next month's export may lack some of them."""
    wanted, there = {name.casefold() for name in chosen}, {name.casefold() for name in names + aliases}
    absent = [name for name in chosen if name.casefold() not in there]
    if absent and len(absent) == len(chosen):
        close = get_close_matches(absent[0], names) or names
        raise InputError(f"There is no variable '{absent[0]}' to be an event. There are: {some(close)}.")
    if absent:
        notes.append(f"Chosen as events, but not in the data: {some(absent)}.")
    return [
        bool({name.casefold(), alias.casefold()} & wanted) for name, alias in zip(names, aliases, strict=True)
    ]


def _pairs(database: DuckDBPyConnection) -> pd.DataFrame:
    """Each name with each of its units, the commonest first."""
    if single(database, "SELECT count(DISTINCT variable) FROM records")[0] > MAX_VARIABLES:
        raise InputError(
            f"There are over {MAX_VARIABLES:,} different variables, which is the limit. "
            "Check that the variable's column holds names, and not values or ids."
        )
    pairs = database.sql(
        f"""SELECT variable, coalesce(unit, '') AS unit, count(*) AS rows, coalesce(min(loinc), '') AS loinc,
            count(value) FILTER (NOT {values.NOT_MEASURED}) AS numbers, min(value) AS lowest, max(value) AS highest,
            bool_or({values.NOT_MEASURED}) AS answered, count(*) FILTER (kind = '{Kind.FLAGGED}') > 0 AS flagged
        FROM linked WHERE problem IS NULL GROUP BY ALL ORDER BY rows DESC, variable, unit DESC"""
    ).df()
    if len(pairs) > 4 * MAX_VARIABLES:
        raise InputError("The unit's column has too many different entries. Check that it holds units.")
    return pairs.astype({"variable": "str", "unit": "str", "loinc": "str", "answered": bool})


def _tests(names: pd.Series, rename: dict[str, str]) -> pd.Series:
    """The names after renaming. Those that differ in case, spacing or a full stop take the commonest form."""
    names = names.str.normalize("NFC").str.replace("[\\s\u00a0]+", " ", regex=True)
    new = {folded(old): name for old, name in rename.items()}
    names = names.map(lambda name: new.get(folded(name), name)).astype("str")
    return names.groupby(names.map(folded)).transform("first")


def _stored_targets(stored: Records | None, tests: np.ndarray) -> dict[str, list[Target]]:
    """Each test's stored variables. Where one was stored without a unit, some of its values tell it."""
    targets: dict[str, list[Target]] = defaultdict(list)
    if stored is None:
        return targets
    stays = None
    for place, (test, variable) in enumerate(zip(tests, stored.settings.variables, strict=True)):
        found = variable.match()
        if not variable.unit and variable.matched != "" and (found or named(variable.title)):
            if stays is None:
                stays = stored.stays(np.arange(0, len(stored), 1 + len(stored) // SAMPLED_STAYS))
            found = variable.match(stays.value[stays.variable == place])
        targets[test].append(Target(variable.unit or (found and found.unit) or "", found, variable))
    return targets


def _settled(
    database: DuckDBPyConnection,
    pairs: pd.DataFrame,
    options: ImportOptions,
    described: dict[str, Variable],
    stored: dict[str, list[Target]],
    ledger: Ledger,
    as_they_are: bool,
) -> tuple[pd.DataFrame, dict[str, Variable]]:
    """For each source the `name` of its variable and its `values.rule`, and the variables by name."""
    corrections, missing = Corrections(options), values.missing_numbers(options.missing)
    tests: dict[str, dict[int, list]] = defaultdict(lambda: defaultdict(list))
    for pair in pairs.itertuples():
        tests[pair.test][pair.source].append(pair)
    names = {test: _names(test, sources, described.get(test)) for test, sources in tests.items()}
    listed = [test for test in tests if options.concepts or any(map(named, names[test]))]
    coded = (pairs["highest"] >= min(code for code in CODES if code > 0)) | (pairs["lowest"] < 0)
    wanted = pairs["test"].isin([*listed, *stored, *pairs["test"][coded]])
    histograms = values.histograms(database, pairs[wanted & (not as_they_are)], missing)
    rules, variables = {}, {}
    notes: dict[str, list[str]] = defaultdict(list)
    for test, parts in tests.items():
        plain = described.get(test) or Variable(name=test, event=not is_vital(test))
        sources = {
            Source(
                part[0].unit or plain.unit,
                sum(pair.numbers for pair in part),
                any(pair.answered for pair in part),
                histograms.get(number, NO_VALUES).sample(missing),
            ): number
            for number, part in sorted(parts.items(), key=lambda each: -sum(pair.numbers for pair in each[1]))
        }
        called = [*names[test], *(pair.variable for part in parts.values() for pair in part)]
        corrections.name_units(called, list(sources))
        matched = corrections.concept(called, [each.unit for each in sources])
        if matched is None:
            matched = ((len(stored[test]) == 1 and stored[test][0].stored) or plain).matched
        factors = corrections.factors(called, list(sources))
        notes["Converted by the factor given"] += [_in_full(test, each.unit) for each in factors]
        targets = settle(names[test], "" if as_they_are else matched, list(sources), stored[test], factors)
        for target in targets:
            name = test if len(targets) == 1 else _in_full(test, target.unit)
            variable = target.stored or _variable(name, test, target, plain, matched, as_they_are)
            if target.found and not target.stored and test not in described:
                variable = variable.model_copy(update={"event": not target.found.concept.vital})
            variables[variable.name], ledger.units[variable.name] = variable, target.settled
            if share := target.converted_share:
                ledger.converted[variable.name] = share
            for each in target.sources:
                histogram = histograms.get(sources[each], NO_VALUES)
                codes = histogram.codes(each.found if each.factor == 1 else None, missing)
                rules[sources[each]] = {"name": variable.name} | values.rule(each, target, codes)
            if test.casefold() not in map(str.casefold, options.ignore):
                _note_unit(notes, variable.title, target)
    if not (any(stored.values()) or options.one_stay):
        corrections.refuse_unused(list((pairs["test"] + " (" + pairs["unit"] + ")").str.removesuffix(" ()")))
    ledger.notes += [f"{what}: {', '.join(sorted(found))}." for what, found in notes.items() if found]
    blank = Source("", 0, False, np.empty(0))
    empty = pd.DataFrame([{"name": ""} | values.rule(blank, Target("", None), [])]).iloc[:0]
    return pd.DataFrame.from_dict(rules, orient="index") if rules else empty, variables


def _names(test: str, sources: dict[int, list], described: Variable | None) -> list[str]:
    """What may tell a test's concept, the surest first."""
    codes = sorted({pair.loinc for part in sources.values() for pair in part})
    return [name for name in (*codes, described and described.label, test) if name]


def _in_full(test: str, unit: str) -> str:
    return f"{test} ({unit or NO_UNIT})"


def _note_unit(notes: dict[str, list[str]], title: str, target: Target) -> None:
    if others := target.converted():
        notes["Converted to one unit"].append(f"{title} (from {' and '.join(others)} to {target.unit})")
    if target.settled == "fits the values":
        notes["No unit is stated, so the one that the values fit best is taken"].append(
            _in_full(title, target.unit)
        )
    elif target.settled == "unknown" and any(each.numbers for each in target.sources):
        notes["No unit is stated, and the values don't tell it"].append(title)


def _as_now(options: ImportOptions, names: set[str]) -> tuple[str, ...] | None:
    """The chosen events, also where they were chosen before they were converted or renamed."""
    if options.events is None:
        return None
    tests = (name if name in names else re.sub(r" \([^()]*\)$", "", name) for name in options.events)
    return tuple(options.rename.get(test, test) for test in tests)


def _events(
    table: pd.DataFrame, chosen: tuple[str, ...] | None, variables: dict[str, Variable], ledger: Ledger
) -> np.ndarray:
    if chosen is not None:
        return np.array(
            chosen_events(list(table["name"]), list(table["test"]), chosen, ledger.notes), dtype=bool
        )
    event = np.array([variables[name].event for name in table["name"]], dtype=bool)
    rare = table["stays"].where(event).rank(method="first", ascending=False).to_numpy() > DEFAULT_EVENTS
    ledger.note(
        int(rare.sum()), f"Variables that are kept, but are no events, as the {DEFAULT_EVENTS} commonest are"
    )
    return event & ~rare


def _variable(
    name: str, test: str, target: Target, described: Variable, matched: str | None, as_it_is: bool
) -> Variable:
    """It holds its concept only where its name, label and unit would give another."""
    label = described.label and described.label + name.removeprefix(test)
    variable = described.model_copy(
        update={"name": name, "label": label, "unit": target.unit or described.unit, "matched": None}
    )
    if not as_it_is:
        key = target.found.concept.key if target.found else ""
        matched = None if key == (variable.concept or "") else key
    return variable.model_copy(update={"matched": matched})
