"""Times in DuckDB's tables of text. ISO 8601 is read there, and every other spelling by the shared clock."""

import pandas as pd

from drift.tables.clocks import Clock
from drift.tables.dates import YEARS
from tee4ehr.readers.assembly.records import RawRecords, store
from tee4ehr.readers.options import ImportOptions

DAY = r"\d{4}-\d\d-\d\d"
WALL = rf"{DAY}[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
OFFSET = r"Z|[+-]\d\d(?::?\d\d)?"
MACROS = rf"""
    CREATE OR REPLACE MACRO wall_of(text) AS try_cast(regexp_extract(text, '^(?:{WALL}|{DAY})') AS TIMESTAMP);
    CREATE OR REPLACE MACRO offset_of(text) AS replace(regexp_extract(text[17:], '[+-][\d:]+$'), ':', '');
    CREATE OR REPLACE MACRO ahead_of(text) AS to_minutes(
        coalesce(try_cast(offset_of(text)[:3] AS INTEGER), 0) * 60
        + coalesce(try_cast(offset_of(text)[1] || offset_of(text)[4:] AS INTEGER), 0)
    );
    CREATE MACRO IF NOT EXISTS usually_ahead() AS INTERVAL 0 MINUTE
"""


class Stamps:
    """All columns that one of these reads are on one clock."""

    def __init__(self, options: ImportOptions) -> None:
        self._clock = Clock(options.time_format, options.time_zone, options.date_order)
        self._zone, self._lookups, self._met_offset = options.time_zone, 0, False

    def query(self, records: RawRecords, table: str, columns: list[str]) -> str:
        """SQL for the table, in which each of these columns of text, such as `t`, is replaced by four:

        `t` is a TIMESTAMP, in UTC where zones are known. A bare date is its first second: see `end_of`.
        `t_local` is the time on the wall, `t_day` says whether it was a bare date, and `t_unread` has the text of
        a cell that is no time.
        """
        records.database.execute(MACROS)
        found = {name: self._survey(records, table, name) for name in columns}
        self._clock.meet(*(odd for odd, _ in found.values()))
        selected, joins = [], []
        for name, (odd, has_offsets) in found.items():
            text = f'source."{name}"'
            local = f"wall_of({text})" if has_offsets else f"try_cast({text} AS TIMESTAMP)"
            day, ahead = f"length({text}) = 10", f"ahead_of({text})" if has_offsets else "INTERVAL 0 MINUTE"
            ahead = f"if({day}, usually_ahead(), {ahead})"
            if len(odd):
                lookup = self._lookup(records, odd)
                joins.append(f"LEFT JOIN {lookup} ON {text} = {lookup}.text")
                local, day, ahead = (
                    f"if({lookup}.text IS NULL, {usual}, {own})"
                    for usual, own in (
                        (local, f"{lookup}.written"),
                        (day, f"{lookup}.whole_day"),
                        (ahead, f"coalesce({lookup}.written - {lookup}.stamp, usually_ahead())"),
                    )
                )
            selected.append(
                f"""if(year({local}) BETWEEN {YEARS[0]} AND {YEARS[1]}, {local}, NULL) AS "{name}_local",
                "{name}_local" - {ahead} AS "{name}", coalesce({day}, false) AS "{name}_day",
                if("{name}_local" IS NULL, {text}, NULL) AS "{name}_unread" """
            )
        records.ledger.zoned = self._clock.zoned
        replaced = ", ".join(f'"{name}"' for name in columns)
        return f'SELECT source.* EXCLUDE ({replaced}), {", ".join(selected)} FROM "{table}" AS source {" ".join(joins)}'

    def _survey(self, records: RawRecords, table: str, name: str) -> tuple[pd.Series, bool]:
        """The column's different cells that DuckDB isn't left to read, and whether the others have offsets."""
        spelled = f"""regexp_full_match("{name}", '{{}}')""".format
        zoned, unzoned = spelled(f"{WALL} ?(?:{OFFSET})"), spelled(WALL)
        plain = "" if self._zone else f"WHEN {unzoned} THEN 'unzoned' WHEN {spelled(DAY)} THEN 'day'"
        kinds = records.database.sql(
            f"""SELECT spelling, min(cell) AS text FROM (
                SELECT CASE {plain} WHEN {zoned} THEN 'zoned' END AS spelling, "{name}" AS cell FROM "{table}"
            ) WHERE cell IS NOT NULL GROUP BY spelling, if(spelling IS NULL, cell, NULL)"""
        ).df()
        text, spelling = kinds["text"].astype("str").rename(name), kinds["spelling"]
        # The clock refuses times with a zone beside times without one.
        examples = self._clock.read(text[spelling.isin(["zoned", "unzoned"])])
        if (has_offsets := bool(spelling.isin(["zoned"]).any())) and not self._met_offset:
            self._presume(records, examples[spelling[examples.index] == "zoned"])
        return text[spelling.isna()], has_offsets

    def _presume(self, records: RawRecords, times: pd.DataFrame) -> None:
        """Beside times with offsets, a bare date is a day in their zone."""
        if len(ahead := (times["written"] - times["stamp"]).dropna()):
            seconds, self._met_offset = ahead.iloc[0].total_seconds(), True
            records.database.execute(f"CREATE OR REPLACE MACRO usually_ahead() AS to_seconds({seconds})")

    def _lookup(self, records: RawRecords, text: pd.Series) -> str:
        """A table of these cells' times. Without a zone, a date alone has no `stamp`."""
        timed = text.str.contains(r"\d:\d|\d{9}|^\d{5}(?:[.,]\d+)?$") | (self._zone is not None)
        times = self._clock.read(text[timed])
        if self._clock.zoned and not self._met_offset and not self._zone:
            self._presume(records, times)
        days = pd.DataFrame({"written": self._clock.days(text[~timed]), "whole_day": True})
        times = pd.concat([times, days]).astype({"written": "M8[us]", "stamp": "M8[us]", "whole_day": bool})
        self._lookups += 1
        store(records.database, name := f"stamps_{self._lookups}", times.assign(text=text))
        return name


def end_of(column: str) -> str:
    """SQL for a time that `Stamps` has read, where a bare date is its last second, so nothing is known too soon."""
    return f"({column} + if({column}_day, INTERVAL 86399 SECOND, INTERVAL 0 SECOND))"
