"""A risk's uncalibrated log odds for some stays, and the calibration that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.models.calibration import HOURS, Calibration
from tee4ehr.training.models.readout import in_row_order, passes
from tee4ehr.training.models.risk import Risk


@dataclass(frozen=True)
class Readouts:
    """In the order of the rows, with the window's end first."""

    rows: np.ndarray  # (n,)
    outcome: np.ndarray  # (n,)
    log_odds: np.ndarray  # (n, hours)
    hour: np.ndarray  # (n, hours)
    at_risk: np.ndarray  # (n, hours)

    @classmethod
    def of(cls, risk: Risk, stays: Loader, shares: Sequence[float] = HOURS) -> "Readouts":
        """Of the stays with a known outcome."""
        read = in_row_order(
            (rows, batch.outcome, risk.log_odds(batch, output), batch.readout_hour, batch.at_risk)
            for rows, batch, output in passes(risk.networks[0], stays.shards(), shares)
        )
        return cls(*read)[~np.isnan(read[1])]

    @classmethod
    def join(cls, parts: Sequence["Readouts"]) -> "Readouts":
        return cls(*in_row_order([getattr(part, each.name) for each in fields(cls)] for part in parts))

    def __getitem__(self, chosen: np.ndarray) -> "Readouts":
        return Readouts(*(getattr(self, each.name)[chosen] for each in fields(self)))

    def calibration(self) -> Calibration:
        return Calibration.fit(self.log_odds, self.hour, self.outcome, self.at_risk)

    def risks(self, calibration: Calibration | None, rows: np.ndarray) -> np.ndarray:
        """Of these rows, at the window's end."""
        assert calibration is not None
        places = np.searchsorted(self.rows, rows)
        return calibration(self.log_odds[places, 0], self.hour[places, 0])
