"""FHIR's times on the shared clock. Hours are elapsed hours, whatever offsets the times carry."""

from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.options import ImportOptions
from tee4ehr.readers.stamps import Stamps

PARTIAL = 8
"""A time of fewer characters is a year or a month."""


class Times:
    def __init__(self, records: RawRecords, options: ImportOptions, *, on_the_wall: bool) -> None:
        """The offsets of shifted dates are made up. Then only the time `on_the_wall` counts."""
        self._records, self._stamps, self._on_the_wall = records, Stamps(options), on_the_wall

    def query(self, name: str, query: str, columns: list[str]) -> str:
        """As `Stamps.query`. A year or a month is no time, and is marked by `t_partial`."""
        replaced = ", ".join(
            f"if(length({each}) < {PARTIAL}, NULL, {each}{'[:19]' * self._on_the_wall}) AS {each}"
            for each in columns
        )
        partial = ", ".join(f"length(given.{each}) < {PARTIAL} AS {each}_partial" for each in columns)
        self._records.database.execute(
            f"CREATE VIEW {name} AS SELECT * REPLACE ({replaced}), {partial} FROM ({query}) AS given"
        )
        return self._stamps.query(self._records, name, columns)
