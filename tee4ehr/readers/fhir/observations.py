"""Observations and their components, as the records' rows."""

from drift.tables.results import Kind
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import VOIDED, single, store
from tee4ehr.readers.fhir.clock import Times
from tee4ehr.readers.fhir.references import referring
from tee4ehr.readers.fhir.shapes import VOID
from tee4ehr.readers.fhir.variables import name_tests
from tee4ehr.readers.mimic.comments import first_sentence, store_comment_results
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.results import store_results
from tee4ehr.readers.stamps import end_of

NOT_DONE = "not performed, not asked or not applicable"
A_PANEL = "a panel, whose members are read"
NO_NUMBER = "no number, and no laboratory test"
OTHER_PATIENT = "its encounter is of another patient"
PARTIAL = "time is known only to the month or the year"
PRESSURE_PANELS = ("85354-9", "55284-4")
PLACED = """LEFT JOIN whose ON target(o.subject, 'Patient') = whose.name
    LEFT JOIN belongs ON target(o.encounter, 'Encounter') = belongs.name"""
PERSON = "coalesce(whose.person, shown_as(target(o.subject, 'Patient'), NULL), belongs.person)"


def timed_observations(records: RawRecords, times: Times) -> str:
    """SQL for them. One without a time has its Specimen's, or else that of its result."""
    records.database.execute(
        f"""CREATE VIEW sampled_from AS
        SELECT o.* REPLACE (
            coalesce(specimens.material, o.material) AS material, coalesce(taken, collected, issued) AS taken
        ), coalesce(o.taken, collected) IS NULL AND issued IS NOT NULL AS by_result
        FROM observed AS o {referring("o", "specimen", "Specimen")}
        LEFT JOIN specimens ON specimens.serial = specimen_of.row"""
    )
    return times.query("observations", "FROM sampled_from", ["taken", "until", "issued"])


def add_observations(
    records: RawRecords, timed: str, options: ImportOptions, mimic: bool
) -> tuple[Variable, ...]:
    """A row of an Encounter that is no stay, such as the emergency visit before one, is linked by its time."""
    database, ledger = records.database, records.ledger
    tests = database.sql(
        """SELECT * FROM (
            SELECT test, material, count(*) AS rows, count(*) = count(*) FILTER (has_members) AS is_panel
            FROM sampled_from GROUP BY ALL
        ) JOIN tests USING (test)"""
    ).df()
    named, variables = name_tests(tests, mimic)
    store(database, "test_names", named)
    if mimic:
        _shorten_comments(records)
    store_results(database, "SELECT text FROM observed")
    voided = "false" if "voided" in options.keep else f"status IN {VOID}"
    pair = f"results.kind = '{Kind.PAIR}'"
    records.add_query(
        f"""SELECT stay, {PERSON} AS person, line, {_latest("taken")} AS stamp, taken_day AS whole_day,
            greatest({_latest("issued")}, {_latest("until")}) AS result_stamp, o.text, results.kind,
            coalesce(taken_unread, issued_unread, until_unread) AS written,
            variable || coalesce(half, '') AS variable, if(half IS NULL, loinc, NULL) AS loinc,
            coalesce(o.unit, results.unit) AS unit,
            if(half = ' diastolic', second, coalesce(o.value, results.value)) AS value,
            CASE
                WHEN {voided} THEN '{VOIDED}'
                WHEN whose.listed AND belongs.listed AND whose.person <> belongs.person THEN '{OTHER_PATIENT}'
                WHEN taken_partial THEN '{PARTIAL}'
                WHEN coalesce(taken_unread, until_unread) IS NOT NULL THEN 'time can''t be read'
                WHEN issued_unread IS NOT NULL THEN 'result time can''t be read'
                WHEN coalesce(o.value, results.value) IS NOT NULL OR variable IS NULL THEN NULL
                WHEN absent IN ('not-performed', 'not-asked', 'not-applicable') THEN '{NOT_DONE}'
                WHEN is_panel AND o.text IS NULL THEN '{A_PANEL}'
                WHEN NOT event THEN '{NO_NUMBER}'
            END AS problem
        FROM ({timed}) AS o {PLACED}
        JOIN test_names ON o.test = test_names.test AND o.material IS NOT DISTINCT FROM test_names.material
        LEFT JOIN results ON o.text = results.written
        LEFT JOIN (VALUES (true, ' systolic'), (true, ' diastolic')) AS halves(paired, half) ON paired = ({pair})"""
    )
    preliminary, by_result = single(
        database,
        f"""SELECT count(*) FILTER (status = 'preliminary'), count(*) FILTER (by_result)
        FROM sampled_from WHERE {voided} IS NOT true""",
    )
    ledger.note(preliminary, "Preliminary results, which are read as they were issued")
    ledger.note(by_result, "Results without a time of their own, which count from when they were issued")
    return variables + _halves(records, variables)


def _latest(time: str) -> str:
    """SQL for a time. A bare date ends by the clock on which its Encounter began."""
    later = f"if({time}_day, {time}_local - {time} - to_seconds(ahead), NULL)"
    return f"({end_of(time)} + coalesce({later}, INTERVAL 0 DAY))"


def _shorten_comments(records: RawRecords) -> None:
    """MIMIC gives a lab without a value its comments for a `valueString`."""
    said = first_sentence("text")
    store_comment_results(records.database, f"SELECT {said}, unit FROM observed WHERE text IS NOT NULL")
    records.database.execute(
        f"""UPDATE observed SET text = sentence FROM commented
        WHERE text IS NOT NULL AND {said} = sentence AND coalesce(observed.unit, '') = row_unit"""
    )


def _halves(records: RawRecords, variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
    """The variables of pressures that were written as one text, such as 120/80."""
    found = records.database.sql(
        f"SELECT DISTINCT variable FROM records WHERE kind = '{Kind.PAIR}'"
    ).fetchall()
    return tuple(
        Variable(
            name=f"{each.name} {half}",
            label=f"{'Blood pressure' if each.name in PRESSURE_PANELS else each.title} {half}",
            event=each.event,
        )
        for each in variables
        for half in ("systolic", "diastolic")
        if (f"{each.name} {half}",) in found
    )
