"""One sequence, as EasyTPP's JSON spells it."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from drift.errors import InputError
from tee4ehr.readers.easytpp.files import read_records

MOST_TYPES = 10_000

Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Type = Annotated[int, Field(ge=0, lt=MOST_TYPES)]


class Sequence(BaseModel):
    dim_process: Annotated[int, Field(gt=0, le=MOST_TYPES)] | None = None
    seq_idx: int | str | None = None
    time_since_start: list[Time] | None = None
    time_since_last_event: list[Annotated[float, Field(allow_inf_nan=False)]] | None = None
    type_event: list[Type | list[Type]]

    @property
    def times(self) -> list[float]:
        if self.time_since_start is not None:
            return self.time_since_start
        return list(accumulate(self.time_since_last_event or []))

    @model_validator(mode="after")
    def _each_event_has_a_time(self) -> Self:
        gaps = self.time_since_last_event
        if self.time_since_start is None and (gaps is None or any(gap < 0 for gap in gaps)):
            raise ValueError("it needs time_since_start, or a time_since_last_event of 0 or more")
        if len(self.times) != len(self.type_event):
            raise ValueError(
                f"it has {len(self.times)} times but {len(self.type_event)} entries in type_event"
            )
        return self


def read_sequences(file: Path) -> Iterator[Sequence]:
    for number, record in enumerate(read_records(file), start=1):
        try:
            yield Sequence.model_validate(record)
        except ValidationError as error:
            first = error.errors()[0]
            if not isinstance(record, dict) or first["type"] == "missing":
                cause = "it should be an object with the lists time_since_start and type_event"
            elif first["loc"]:
                cause = f"in {first['loc'][0]}, {first['msg'].lower()}"
            else:
                cause = str(first["ctx"]["error"])
            raise InputError(
                f"Sequence {number} of {file.name} isn't in EasyTPP's format: {cause}."
            ) from error
