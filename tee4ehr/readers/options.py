"""What the user can say about an import. Saved as JSON, it is the mapping for next month's export."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, ValidationError

from drift.errors import InputError, Option
from drift.options import Frozen
from drift.tables.identifiers import Identifier

LOOK_BACK = 12.0
FILES = ("patients", "labels")
"""The options that name files of one export, and so are no part of a mapping."""

Meaning = Literal["yes", "no", "unknown"]


class ImportOptions(Frozen):
    """None leaves the choice to the reader. Each reader lists the options that it takes in its `Reader`."""

    model_config = ConfigDict(allow_inf_nan=False)

    patients: Path | None = None
    """The table with one row per stay."""
    map: dict[str, str] = Field(default_factory=dict)
    """The column of each role. An empty name says that there is none."""
    events: tuple[str, ...] | None = None
    window: Annotated[float, Field(gt=0)] | Literal["none"] | None = None
    """Hours, or `none` for models that read each stay to its end."""
    where: tuple[str, ...] = ()
    """Conditions on the files' own columns. Other rows, and the rows of other stays, are left out."""
    keep: tuple[Literal["voided", "unlisted"], ...] = ()
    """Rows that are left out by default: voided results, and those of stays that the patient table lacks."""
    ends: Literal["last-row", "after-window"] | None = None
    """Where the files give no end of stay: whether each ended at its last row, or outlasted the window."""
    encoding: str | None = None
    sheet: str | None = None
    """Of a workbook with several tables."""
    missing: tuple[str, ...] = ()
    """Further codes that stand for no value."""
    concepts: dict[str, str] = Field(default_factory=dict)
    """A variable's concept, in place of the match that was found. An empty name says that it has none."""
    units: dict[str, str] = Field(default_factory=dict)
    """A variable's unit, where the files state none."""
    carried: tuple[str, ...] = ()
    """What a saved mapping names in `convert`, `concepts`, `units` and `visits`. Later files may lack them."""
    time_format: str | None = None
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    """As earlier files had it. It settles dates that fit several orders."""
    tests: tuple[str, ...] | None = None
    """The variables that earlier files had. Only a mapping has them."""
    time_zone: str | None = None
    """The zone of timestamps that name none."""
    merge: float | None = Field(default=None, ge=0, le=240)
    """Minutes within which the stamps of events count as one panel."""
    look_back: float = Field(default=LOOK_BACK, ge=0, le=24 * 365)
    """Hours before an admission in which a row still belongs to it."""
    rename: dict[str, str] = Field(default_factory=dict)
    convert: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """For `Variable` or `Variable (unit)`, the factor that gives its other unit."""
    min_stays: int = Field(default=1, ge=1)
    """Variables that fewer stays have are left out."""
    inputs: tuple[str, ...] | None = None
    """The patient columns that a model reads."""
    ignore: tuple[str, ...] = ()
    """Columns and variables that are left out altogether."""
    keep_identifiers: tuple[str, ...] = ()
    """Columns that are stored although they identify people, as those named in `inputs` are."""
    identifiers: dict[str, Identifier] = Field(default_factory=dict)
    """The columns of earlier files that identified people. Only a mapping has them."""
    harmless: tuple[str, ...] = ()
    """The patient columns of earlier files that didn't. Only a mapping has them."""
    outcome_values: tuple[str, ...] = ()
    """The words in the outcome column that mean it happened."""
    outcome_words: dict[str, Meaning] = Field(default_factory=dict)
    """What each word of that column means. A mapping holds all that its files had."""
    outcome_label: str | None = None
    one_stay: bool = False
    """Whether a table without an id is one stay, as a new patient's file is."""
    protocol: str | None = None
    stays: Literal["admissions", "icu"] | None = None
    """What one stay is, in MIMIC-IV and MEDS."""
    visits: tuple[str, ...] | None = None
    """The kinds of visit that count as stays, each by its name or its code, or `all`."""
    labels: Path | None = None
    """A MEDS task's label file, or its folder."""

    @classmethod
    def of(cls, **given: Any) -> "ImportOptions":
        """Checks the choices. None is no choice."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(Option(str(first["loc"][0])), f" is wrong: {first['msg'].lower()}.") from error

    @classmethod
    def from_mapping(cls, saved: bytes) -> "ImportOptions":
        try:
            options = cls.model_validate_json(saved)
        except ValidationError as error:
            raise InputError(
                "That file is no saved mapping. Save one from an import or its preview."
            ) from error
        words = options.outcome_words | dict.fromkeys(options.outcome_values, "yes")  # A month may lack some.
        changes = dict.fromkeys(FILES) | {"outcome_values": (), "outcome_words": words}
        changes["carried"] = (*options.convert, *options.concepts, *options.units, *(options.visits or ()))
        if options.window is None and options.map and options.inputs is not None:
            changes["window"] = "none"  # Format 1 saved a table's mapping without one.
        return options.model_copy(update=changes)

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    @property
    def is_saved(self) -> bool:
        """Whether earlier files settled these options. Format 1 listed no tests, but the roles and the inputs."""
        return self.tests is not None or (self.inputs is not None and "1.time" in self.map)

    def window_or(self, usual: float | None) -> float | None:
        return None if self.window == "none" else self.window or usual

    def changed(self, **given: Any) -> "ImportOptions":
        """With these choices over its own. A role that is given for all tables replaces one table's too."""
        given = {name: value for name, value in given.items() if value is not None}
        roles = given.get("map", {})
        merged: dict[str, Any] = {
            "map": {role: column for role, column in self.map.items() if role.rpartition(".")[2] not in roles}
            | roles,
        }
        for name in ("rename", "convert", "concepts", "units", "outcome_words"):
            merged[name] = getattr(self, name) | given.get(name, {})
        if self.is_saved and (
            named := [name for name in given.get("inputs", ()) if name in self.identifiers]
        ):
            merged["keep_identifiers"] = (*given.get("keep_identifiers", self.keep_identifiers), *named)
        return self.of(**self.given | given | merged)

    def mapping(self, **settled: Any) -> dict[str, Any]:
        whole = self.of(**self.given | settled)
        return whole.model_dump(mode="json", exclude_defaults=True, exclude={*FILES, "carried"})

    def as_mapping(self, **settled: Any) -> str:
        return json.dumps(self.mapping(**settled), indent=1, ensure_ascii=False)
