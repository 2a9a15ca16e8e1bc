"""Questions about one patient."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from drift.errors import InputError
from tee4ehr.cli.console import Json, Until, Where, number, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_study, simulated_note

if TYPE_CHECKING:
    from tee4ehr.api.results.similar import SimilarPatients

commands = typer.Typer()

PatientId = Annotated[
    str | None, typer.Argument(metavar="PATIENT", help="The id of a stay, in the cohort or in --file.")
]
File = Annotated[
    Path | None,
    typer.Option("--file", metavar="FILE", help="A new patient, in any format that `import` takes."),
]
Facts = Annotated[
    Path | None,
    typer.Option("--patients", metavar="FILE", help="With a long table: the new patient's facts."),
]


@commands.command()
def neighbors(
    model: ModelName,
    cohort: CohortName,
    patient: PatientId = None,
    k: Annotated[int, typer.Option("-k", help="How many neighbors.")] = 10,
    until: Until = None,
    match: Annotated[
        Literal["both", "ordering", "physiology"], typer.Option(help="What must be alike.")
    ] = "both",
    same: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Only stays that share this with the patient.")
    ] = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="COLUMN=LOW..HIGH", help="Only stays in this range."),
    ] = None,
    where: Where = None,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also list this model's neighbors.")
    ] = None,
    file: File = None,
    facts: Facts = None,
    as_json: Json = False,
) -> None:
    """List the stays most like a patient's, why, and what happened to them."""
    with working() as progress:
        conditions = [*map(_range, ranges or ()), *(where or ())]
        found = open_study(model, cohort).similar(
            **_asked(patient, file, facts),
            hour=until,
            k=k,
            match=match,
            same=same,
            where=conditions,
            against=against,
            progress=progress,
        )
        lines = [*simulated_note(found.study.cohort), *found.notes, *_listed(found), *found.trust_sentences]
        lines += ["", *found.against.cautions, *_listed(found.against)] if found.against else []
        result = found.to_dict()
    show(result, lines, as_json)


@commands.command("patient")
def describe_patient(
    model: ModelName,
    cohort: CohortName,
    patient: PatientId = None,
    until: Until = None,
    file: File = None,
    facts: Facts = None,
    as_json: Json = False,
) -> None:
    """Sum up a patient: facts, latest values, the risk and what moved it, and the labs expected next."""
    with working():
        from tee4ehr.analysis.patient.summary import amount

        found = open_study(model, cohort).patient(**_asked(patient, file, facts), hour=until)
        result = found.to_dict()
    lines = [*simulated_note(found.study.cohort), *found.introduction]
    lines += [
        f"  {row['name']}: {amount(row['latest'])} {row['unit']}".rstrip() + f" (hour {row['hour']:.0f})"
        for row in result["readings"]
    ]
    if found.movers is not None:
        lines += [f"\nRisk: {found.risk:.0%}. What moved it most:"]
        lines += [found.movers.to_string(index=False, float_format=number)]
    show(result, lines + [f"\n{sentence}" for sentence in found.next_sentences], as_json)


def _asked(patient_id: str | None, file: Path | None, facts: Path | None) -> dict[str, Any]:
    if file is not None:
        return {"patient": file, "patient_id": patient_id, "patients": facts}
    if patient_id is None or facts is not None:
        raise InputError("Give the id of a stay, or a new patient with --file (and --patients).")
    return {"patient": patient_id}


def _range(text: str) -> str:
    """As a condition. The ends may also have a colon between them."""
    name, _, ends = text.rpartition("=")
    ends = ends if ".." in ends else ends.replace(":", "..", 1)
    if not name or ".." not in ends:
        raise InputError(f"'{text}' is no range. Write it as in age=60..80, or age=60.. for 60 and over.")
    return f"{name}={ends}"


def _listed(found: "SimilarPatients") -> list[str]:
    from drift.tables import as_text
    from tee4ehr.api.results.similar import as_of

    lines = [f"By the model '{found.study.model.name}', {as_of(found.hour)}:"]
    if len(table := found.table.drop(columns=["outcome_hour", "end_hour"])):
        ages = {name: as_text(table[name]).fillna("") for name in table.columns.intersection(["age"])}
        lines += [table.assign(**ages).to_string(index=False, float_format=number)]
        nearest = found.why.iloc[0].items()
        lines += [
            f"Nearest, {str(name).replace('_', ' ')}: {'; '.join(each)}" for name, each in nearest if each
        ]
    return lines + found.outcome_sentences
