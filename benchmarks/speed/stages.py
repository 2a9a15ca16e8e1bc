"""Charges CPU time to the stages that progress messages name."""

import time
from collections import defaultdict

STAGES = {
    "Reading the stays": "encoding",
    "Epoch": "epochs",
    "After epoch": "epochs",
    "Fitting boosted trees": "trees",
    "Calibrating": "calibration",
}


class Stages:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage, self._since = "start", 0.0

    def enter(self, stage: str) -> None:
        now = time.process_time()
        self.seconds[self._stage] += now - self._since
        self._stage, self._since = stage, now

    def of_training(self, _: float, message: str) -> None:
        self.enter(next(stage for start, stage in STAGES.items() if message.startswith(start)))

    def stop(self) -> dict[str, float]:
        self.enter("")
        return dict(self.seconds)
