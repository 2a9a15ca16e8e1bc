"""A test's concept, the unit that it is stored in, and how its rows in each unit get there."""

import math
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np

from drift.errors import InputError, Option
from drift.text import some
from tee4ehr.cohort import Variable
from tee4ehr.concepts import CONCEPTS, Concept, Match, Scale, fit, match, named, unit_key
from tee4ehr.concepts.matching import MANY, Span
from tee4ehr.readers.options import ImportOptions

NO_UNIT = "no unit"
AS_IT_IS = Span(-math.inf, math.inf, Scale())
ROUNDED = 0.02
"""By how much a user's factor may differ from the dictionary's, and still mean the same unit."""


@dataclass(eq=False)
class Source:
    """A test's rows in one unit."""

    unit: str
    numbers: int
    """How many have a measured value."""
    answered: bool
    """Whether any is an answer or a grade."""
    sample: np.ndarray
    factor: float = 1.0
    """The user's, which comes before all else."""
    chosen: bool = False
    """Whether the unit is the user's choice."""
    found: Match | None = None


@dataclass(eq=False)
class Target:
    """A variable, and the sources that go into it."""

    unit: str
    found: Match | None
    stored: Variable | None = None
    sources: list[Source] = field(default_factory=list)

    def takes(self, source: Source) -> bool:
        return bool(self.found and source.found and source.found.converts_to(self.found))

    def spans(self, source: Source) -> list[Span]:
        if self.takes(source) and source.found:
            return source.found.spans(self.found)
        return self.found.spans() if self.found else [AS_IT_IS]

    def converted(self) -> list[str]:
        """The units that the dictionary converts from."""
        return [
            each.found.unit or NO_UNIT
            for each in self.sources
            if each.numbers and each.found and self.spans(each)[0].scale != Scale()
        ]

    @property
    def converted_share(self) -> float:
        """Of its values, by the dictionary."""
        other = sum(
            each.numbers for each in self.sources if each.numbers and self.spans(each)[0].scale != Scale()
        )
        return round(other / sum(each.numbers for each in self.sources), 2) if other else 0.0

    @property
    def settled(self) -> str:
        """How the unit came about."""
        if self.stored:
            return "as stored"
        if any(each.chosen for each in self.sources):
            return "chosen"
        if self.found and self.found.unit is None:
            return "unknown"
        return "" if not self.unit else "stated" if not self.found or self.found.stated else "fits the values"


class Corrections:
    """The user's `convert`, `units` and `concepts`. Each names a test, or its rows in one unit as `Test (unit)`."""

    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        self._keys: dict[tuple[str, str, str | None], str] = {}
        self._unused = dict.fromkeys(
            (option, key) for option in ("convert", "units", "concepts") for key in getattr(options, option)
        )
        for option, key in self._unused:
            self._keys[option, folded(key), None] = key
            for place in (place for place, letter in enumerate(key) if letter == "(" and key.endswith(")")):
                unit = key[place + 1 : -1]
                self._keys[option, folded(key[:place]), "" if unit == NO_UNIT else unit_key(unit)] = key
        self._concepts = {key: _concept(name) for key, name in options.concepts.items()}

    def key(self, option: str, names: Iterable[str], unit: str | None = None) -> str | None:
        wanted = ((option, folded(name), unit and unit_key(unit)) for name in names) if self._keys else ()
        return next((self._keys[each] for each in wanted if each in self._keys), None)

    def concept(self, names: list[str], units: list[str]) -> str | None:
        """As `Variable.matched`."""
        key = next(filter(None, (self.key("concepts", names, unit) for unit in (None, *units))), None)
        if key is None:
            return None
        self._unused.pop(("concepts", key), None)
        return self._concepts[key]

    def name_units(self, names: list[str], sources: list[Source]) -> None:
        for each in sources:
            key = self.key("units", names, each.unit) or (None if each.unit else self.key("units", names))
            if key is not None:
                each.unit, each.chosen = self._options.units[key], True
                self._unused.pop(("units", key), None)

    def factors(self, names: list[str], sources: list[Source]) -> dict[Source, float]:
        whole, stated = (
            self.key("convert", names),
            [each.unit for each in sources if each.unit and each.numbers],
        )
        if whole is not None and len(stated) > 1:
            raise InputError(
                f"'{whole}' comes in several units ({some(stated)}). Name the one to convert, as in ",
                Option("convert", f"'{whole} ({stated[0]})=FACTOR'"),
                ".",
            )
        keys = {each: key for each in sources if (key := self.key("convert", names, each.unit) or whole)}
        for key in keys.values():
            self._unused.pop(("convert", key), None)
        return {each: self._options.convert[key] for each, key in keys.items()}

    def refuse_unused(self, variables: list[str]) -> None:
        """What a saved mapping names may be missing from any one month."""
        for option, key in self._unused:
            if key not in self._options.carried:
                lacking = " without a unit" * (option == "units")
                raise InputError(
                    Option(option),
                    f" names '{key}', but there is no such variable{lacking}. "
                    f"There are: {some(get_close_matches(key, variables) or variables)}.",
                )


def settle(
    names: list[str],
    matched: str | None,
    sources: list[Source],
    stored: list[Target],
    factors: dict[Source, float],
) -> list[Target]:
    """The variables that one test becomes. `sources` come with the commonest first; `matched` is as a Variable's."""
    given = CONCEPTS.get(matched or "")

    def find(source: Source, presumed: str = "") -> Match | None:
        if given:
            found = fit(given, source.unit, source.sample, presumed)
            return found or fit(given, source.unit)
        if matched == "" or (source.answered and not source.numbers):
            return None
        return match(names, source.unit, source.sample, presumed)

    others = [each.unit for each in stored if each.unit]
    others += [each.unit for each in sources if each.unit and each.numbers and each not in factors]
    for source, factor in factors.items():
        _convert(source, factor, find, others)
    measured = sorted((each for each in sources if each.numbers), key=lambda each: not each.chosen)
    presumed = next(filter(None, [each.unit for each in stored] + [each.unit for each in measured]), "")
    for source in sources:
        source.found = find(source, presumed)
    targets = list(stored)
    for source in _in_turn(measured):
        _place(source, targets)
    if not targets:
        targets.append(Target("", sources[0].found and Match(sources[0].found.concept, None)))
    targets[0].sources += [each for each in sources if not each.numbers]
    if given and measured and not any(each.found for each in sources):
        raise InputError(
            f"{given.title} isn't measured in '{measured[0].unit}', but in {some(given.units)}. Correct the unit with ",
            Option("units", f"'{names[-1]} ({measured[0].unit})=UNIT'"),
            ".",
        )
    return targets


def _in_turn(measured: list[Source]) -> list[Source]:
    """The first to come gives a variable its unit: the user's, or else the commonest, as it is stated."""

    def rank(source: Source) -> tuple:
        scale = source.found and source.found.scale
        alike = [each for each in measured if scale and each.found and each.found.scale == scale] or [source]
        return not scale, not source.chosen, -sum(each.numbers for each in alike), not source.unit

    return sorted(measured, key=rank)


def _place(source: Source, targets: list[Target]) -> None:
    if source.found is None and source.unit and source.numbers < MANY:
        # A few impossible values don't make another test.
        concepts = (each.found.concept for each in targets if each.found)
        source.found = next(filter(None, (fit(concept, source.unit) for concept in concepts)), None)
    unit = _shown(source)
    homes = [each for each in targets if unit_key(each.unit) == unit_key(unit)]
    homes += [each for each in targets if each.takes(source)]
    if len(targets) == 1 and _joins(source, targets[0]):
        homes += targets
    if not homes:
        targets.append(home := Target(unit, source.found))
        homes.append(home)
    homes[0].sources.append(source)
    if not (homes[0].unit or homes[0].stored):
        homes[0].unit = unit


def _joins(source: Source, target: Target) -> bool:
    """Values whose unit nothing tells are taken to be in the test's only unit."""
    return not _shown(source) or not (target.unit or (target.found and target.found.scale))


def _convert(
    source: Source, factor: float, find: Callable[[Source], Match | None], others: list[str]
) -> None:
    """The rows are then in the unit that the factor leads to by the dictionary, or else in the test's other unit."""
    before, led_to = find(source) if source.unit else None, []
    if before and before.scale:
        for unit in (*others, *before.concept.units, *before.concept.also):
            scale = before.concept.scale(unit)
            if scale and math.isclose(before.scale.to(scale).factor, factor, rel_tol=ROUNDED):
                led_to.append(unit)
    source.unit = next(iter(led_to + others), "")
    source.sample, source.factor, source.chosen = source.sample * factor, factor, True


def _shown(source: Source) -> str:
    return source.unit or (source.found and source.found.unit) or ""


def _concept(name: str) -> str:
    if not name or name.casefold() in CONCEPTS:
        return name.casefold()
    found: list[Concept] = [concept for concept, _ in named(name)]
    if len(found) == 1:
        return found[0].key
    close = [each.key for each in found] or get_close_matches(name.casefold(), CONCEPTS) or list(CONCEPTS)
    raise InputError(Option("concepts"), f" names '{name}', which is no concept. There are: {some(close)}.")


def folded(name: str) -> str:
    """Equal for a test's names that differ in case, spacing or a full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
