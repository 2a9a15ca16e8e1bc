"""Importing a user's own data."""

import csv
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tee4ehr
from drift.errors import InputError
from drift.outputs import checked_output, write_text
from tee4ehr.cli.console import Force, Json, number, show, working

if TYPE_CHECKING:
    from tee4ehr.analysis.importing import Preview
    from tee4ehr.analysis.importing.append import Appended
    from tee4ehr.cohort import Cohort

commands = typer.Typer()
LISTED_VARIABLES = 60


def _option(metavar: str, text: str, panel: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


@commands.command("import")
def import_command(
    path: Annotated[
        Path,
        typer.Argument(
            help="A long or wide table or a folder of them, OMOP, FHIR, CLIF, MEDS, MIMIC-IV, eICU, "
            "PhysioNet 2012 or 2019, or EasyTPP's JSON. A folder may be zipped."
        ),
    ],
    name: Annotated[str | None, typer.Option(metavar="COHORT", help="What to call the cohort.")] = None,
    append: Annotated[
        str | None, typer.Option(metavar="COHORT", help="Add to this cohort's records, read as they were.")
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show what would be stored, and store nothing.")
    ] = False,
    mapping: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start from these saved options.")
    ] = None,
    save_mapping: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the options as JSON.")
    ] = None,
    patients: Annotated[Path | None, _option("FILE", "The table with one row per stay.", "Columns")] = None,
    roles: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="ROLE=COLUMN",
            help="Roles: patient_id, person_id, time, date, variable, value, unit, result_time, admitted, "
            "discharged, outcome, outcome_time, site.",
            rich_help_panel="Columns",
        ),
    ] = None,
    inputs: Annotated[
        str | None, _option("A,B", "The patient columns that a model reads.", "Columns")
    ] = None,
    ignore: Annotated[str | None, _option("A,B", "Columns and variables to leave out.", "Columns")] = None,
    keep_identifiers: Annotated[
        str | None, _option("A,B", "Stores these columns although they identify people.", "Columns")
    ] = None,
    outcome_values: Annotated[
        str | None, _option("A,B", "The words that mean it happened.", "Columns")
    ] = None,
    outcome_words: Annotated[
        str | None, _option("WORD=yes|no|unknown,...", "What each word of the outcome means.", "Columns")
    ] = None,
    outcome_label: Annotated[str | None, _option("TEXT", "Such as 'died in hospital'.", "Columns")] = None,
    window: Annotated[
        str | None, _option("HOURS|none", "Models read no further. For tables, 24.", "Time")
    ] = None,
    ends: Annotated[
        str | None, _option("last-row|after-window", "When stays ended, if the files don't say.", "Time")
    ] = None,
    where: Annotated[
        list[str] | None,
        _option("COND", "Keeps only rows that meet COLUMN=V1,V2 or COLUMN=LOW..HIGH.", "Rows"),
    ] = None,
    keep: Annotated[
        str | None,
        _option("voided,unlisted", "Keeps voided results, or stays that the patient table lacks.", "Rows"),
    ] = None,
    encoding: Annotated[str | None, _option("NAME", "Of text files, such as cp1250.", "Rows")] = None,
    sheet: Annotated[str | None, _option("NAME", "The sheet of a workbook to read.", "Rows")] = None,
    time_format: Annotated[
        str | None, _option("F", "As strptime, or hours, minutes, seconds, days, excel or unix.", "Time")
    ] = None,
    time_zone: Annotated[
        str | None, _option("ZONE", "Of local times, such as Europe/Berlin.", "Time")
    ] = None,
    merge: Annotated[float | None, _option("MINUTES", "Stamps this close are one panel.", "Time")] = None,
    look_back: Annotated[
        float | None, _option("HOURS", "How long before admission a row still counts. Default: 12.", "Time")
    ] = None,
    events: Annotated[str | None, _option("A,B", "Default: all variables but vitals.", "Variables")] = None,
    rename: Annotated[list[str] | None, _option("OLD=NEW", "Merges a renamed test.", "Variables")] = None,
    convert: Annotated[
        list[str] | None, _option("'NAME (UNIT)=FACTOR'", "Converts into the test's other unit.", "Variables")
    ] = None,
    concepts: Annotated[
        list[str] | None,
        typer.Option(
            "--concepts",
            metavar="VARIABLE=CONCEPT",
            help="Corrects a match. VARIABLE= says that it has none.",
            rich_help_panel="Variables",
        ),
    ] = None,
    units: Annotated[
        list[str] | None,
        typer.Option(
            "--units",
            metavar="VARIABLE=UNIT",
            help="Where the files state none.",
            rich_help_panel="Variables",
        ),
    ] = None,
    missing: Annotated[
        str | None, _option("A,B", "Further codes that stand for no value.", "Variables")
    ] = None,
    min_stays: Annotated[
        int | None, _option("N", "Leaves out variables of fewer stays.", "Variables")
    ] = None,
    protocol: Annotated[
        str | None,
        _option(
            "landmark|published", "PhysioNet 2019: predict at hour 12, or at each record's end.", "Formats"
        ),
    ] = None,
    stays: Annotated[
        str | None, _option("admissions|icu", "MIMIC-IV and MEDS: what one stay is.", "Formats")
    ] = None,
    visits: Annotated[
        str | None,
        _option("KIND,...|all", "The kinds of visit that count as stays, by name or code.", "Formats"),
    ] = None,
    labels: Annotated[
        Path | None, _option("PATH", "MEDS: a task's label file, or its folder.", "Formats")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Import patient records as a cohort. The format is recognised from the path."""
    from tee4ehr.analysis.importing.append import stored_options
    from tee4ehr.readers import ImportOptions

    with working() as progress:
        if append is not None and (name is not None or preview):
            raise InputError("--append adds to a cohort that exists, so it takes no --name or --preview.")
        if name is None and append is None and not preview:
            raise InputError("Give the cohort a name with --name, or only look at it with --preview.")
        saved = ImportOptions.from_mapping(mapping.read_bytes()) if mapping else ImportOptions()
        given = {
            "patients": patients,
            "map": _pairs("--map", roles),
            "rename": _pairs("--rename", rename),
            "convert": _pairs("--convert", convert),
            "inputs": _names(inputs),
            "ignore": _names(ignore),
            "keep_identifiers": _names(keep_identifiers),
            "events": _names(events),
            "outcome_values": _names(outcome_values),
            "outcome_label": outcome_label,
            "outcome_words": _pairs("--outcome-words", _names(outcome_words)),
            "concepts": _pairs("--concepts", concepts),
            "units": _pairs("--units", units),
            "missing": _names(missing),
            "where": where,
            "keep": _names(keep),
            "ends": ends,
            "encoding": encoding,
            "sheet": sheet,
            "window": window and window.lower(),
            "time_format": time_format,
            "time_zone": time_zone,
            "merge": merge,
            "look_back": look_back,
            "min_stays": min_stays,
            "protocol": protocol,
            "stays": stays,
            "visits": _names(visits),
            "labels": labels,
        }
        options, workspace = saved.changed(**given), tee4ehr.open()
        if save_mapping:
            read = [path, mapping, *(each for each in vars(options).values() if isinstance(each, Path))]
            checked_output(save_mapping, force=force, inputs=read)
        if append is not None:
            done = workspace.append(path, append, force=force, progress=progress, **options.given)
            result, lines = _appended(done)
            options = stored_options(done.cohort.records)
        elif preview or name is None:
            result, lines = _previewed(workspace.preview(path, progress=progress, **options.given))
        else:
            result, lines = imported(
                workspace.import_data(path, name, force=force, progress=progress, **options.given)
            )
        if save_mapping:
            write_text(save_mapping, options.as_mapping(**result["settled"]), force=force)
    show(result, lines, as_json)


def imported(cohort: "Cohort") -> tuple[dict[str, Any], list[str]]:
    """What a command says of a new cohort, for a program and for a person."""
    from tee4ehr.analysis.importing.summary import cautions, summary

    result = cohort.manifest.model_dump(
        include={"patients", "observations", "events", "outcome_rate", "dropped", "notes", "settled"}
    )
    result |= {"cohort": cohort.name, "cautions": cautions(cohort), "inputs": cohort.settings.inputs}
    result["visits"] = [each.model_dump() for each in cohort.manifest.visits]
    result["concepts"] = cohort.settings.concepts
    return result, [f"The cohort '{cohort.name}' has {_size(result)}.", *summary(cohort), *_remarks(result)]


def _appended(done: "Appended") -> tuple[dict[str, Any], list[str]]:
    from tee4ehr.analysis.importing.summary import summary

    result = imported(done.cohort)[0] | {
        name: value for name, value in vars(done).items() if name != "cohort"
    }
    size = f"The cohort now has {_size(result)}."
    return result, [done.sentence(), size, *summary(done.cohort), *_remarks(result)]


def _previewed(found: "Preview") -> tuple[dict[str, Any], list[str]]:
    result = asdict(found) | {
        "variables": found.variables.to_dict("records"),
        "columns": found.columns.to_dict("records"),
        "inputs": list(found.columns.query("input")["name"]),
    }
    del result["example_ids"]  # They are for the audit log, and stand in the examples.
    period = f", admitted from {found.period[0]} to {found.period[1]}" if found.period else ""
    commonest = found.variables.nlargest(LISTED_VARIABLES, "stays").sort_index()
    table = commonest.to_string(index=False, na_rep="", float_format=lambda value: number(value, ".4g"))
    return result, [
        *["These patients are simulated."] * found.simulated,
        f"Nothing was stored. The cohort would have {_size(result)}{period}.",
        *found.summary,
        f"The {len(commonest)} commonest of {len(found.variables):,} variables:",
        table,
        *_remarks(result),
    ]


def _size(result: dict[str, Any]) -> str:
    return "{patients:,} stays, {observations:,} observations and {events:,} events".format(**result)


def _remarks(result: dict[str, Any]) -> list[str]:
    lines = [note for note in result["notes"] if note not in result["cautions"]]
    lines += ["Rows left out:"] * bool(result["dropped"])
    for reason, rows in result["dropped"].items():
        lines += [
            f"{rows:>9,}  {reason}",
            *(f"{'':13}{each}" for each in result.get("examples", {}).get(reason, ())),
        ]
    return lines + [f"Caution: {line}" for line in result["cautions"]]


def _names(text: str | None) -> list[str] | None:
    """`A,B`, where a name with a comma stands in double quotes."""
    if text is None:
        return None
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    if odd := [each for each in given or () if "=" not in each]:
        raise InputError(f"Write {flag} with an equals sign, as --help shows, and not as '{odd[0]}'.")
    split = (each.split("=", 1) if flag == "--map" else each.rsplit("=", 1) for each in given or ())
    return {key.strip(): value.strip() for key, value in split}
