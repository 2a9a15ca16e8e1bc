"""How often a watch raises a false finding, and how soon it sees a real one.

    python benchmarks/watch.py FOLDER [--runs 200]

The demo's model scores one pool of new simulated stays, which is kept in the folder. Each watch draws its baseline and
its months from the pool. Faults of the feed are planted in the arrays, so the risks don't follow them.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from drift.statistics.logistic import fit
from tee4ehr.analysis.watching.looking import Batch, Watcher
from tee4ehr.analysis.watching.reading import inputs_of, read_inputs, stay_arrays
from tee4ehr.analysis.watching.records import Memory, action_for
from tee4ehr.analysis.watching.stays import StayArrays
from tee4ehr.cohort.simulated import simulate_hospital
from tee4ehr.training.models import load_model
from tee4ehr.workspace import Workspace

POOL, MONTH = 12_000, 400
UNITS = {"Creatinine": 88.4, "Glucose": 1 / 18.016, "Lactate": 9.008, "Hb": 10, "Bilirubin": 17.1}
Fault = Callable[[StayArrays, int], StayArrays]


class Hospital:
    def __init__(self, folder: Path) -> None:
        workspace = Workspace.open(folder / "home")
        if not workspace.find("cohort", "pool"):
            workspace.add_cohort("pool", simulate_hospital(POOL, seed=1))
        model, cohort = load_model(workspace, "demo"), workspace.cohort("pool")
        self.inputs, self.threshold = (
            inputs_of(cohort, tuple(read_inputs(model, cohort))),
            model.card.threshold,
        )
        if not (file := folder / "pool.npz").exists():
            everyone = np.ones(len(cohort), dtype=bool)
            np.savez(
                file,
                **vars(stay_arrays(model, cohort, np.flatnonzero(cohort.eligible), self.inputs, everyone)),
            )
        pool = StayArrays(**np.load(file))
        self.pool = pool.take(~np.isnan(pool.risk))
        self.curve = fit(logit(self.pool.risk)[:, None], self.pool.outcome)
        labs = {each.name for each in cohort.labs}
        valued = (self.pool.values > 0).mean(axis=0)
        self.labs = [at for at, each in enumerate(self.inputs) if each.name in labs and valued[at] > 0]
        self.units = [(at, UNITS[each.name]) for at, each in enumerate(self.inputs) if each.name in UNITS]
        self.rng = np.random.default_rng(0)

    def draw(self, size: int, repeats: int = 1) -> StayArrays:
        rows = self.rng.integers(len(self.pool), size=size // repeats)
        people = self.rng.integers(2**62, size=len(rows))
        return replace(self.pool.take(rows.repeat(repeats)), person=people.repeat(repeats))

    def vanished(self, stays: StayArrays, run: int) -> StayArrays:
        lab = self.labs[run % len(self.labs)]
        stays.rows[:, lab], stays.values[:, lab], stays.value[:, lab] = 0, 0, np.nan
        return stays

    def other_unit(self, stays: StayArrays, run: int) -> StayArrays:
        lab, factor = self.units[run % len(self.units)]
        stays.value[:, lab] *= factor
        return stays

    def deadlier(self, stays: StayArrays, _: int) -> StayArrays:
        """As many survivors die as make the odds at each risk 1.5 times as high."""
        before = self.curve.log_odds(logit(stays.risk)[:, None])
        extra = 1 - expit(-before - np.log(1.5)) / expit(-before)
        return replace(stays, outcome=np.maximum(stays.outcome, self.rng.random(len(stays)) < extra))

    def unranked(self, stays: StayArrays, _: int) -> StayArrays:
        """A third of the stays swap their outcomes."""
        stays.outcome[: len(stays) // 3] = self.rng.permutation(stays.outcome[: len(stays) // 3])
        return stays

    def watcher(self, size: int, repeats: int = 1) -> Watcher:
        baseline = self.draw(size, repeats)
        return Watcher(baseline, [baseline], self.inputs, self.threshold)

    def false_alarm(self, baseline: int, sizes: list[int], repeats: int = 1) -> bool:
        """Whether the last twelve looks raise anything."""
        watcher = self.watcher(baseline, repeats)
        months = [Batch(at, str(at), self.draw(size, repeats)) for at, size in enumerate(sizes)]
        looks = watcher.run(Memory(), months).looks
        before = [set(), *(set(each.findings) for each in looks)]
        return any(
            set(look.findings) - earlier for look, earlier in list(zip(looks, before, strict=False))[-12:]
        )

    def caught(self, run: int, baseline: int, fault: Fault, within: int, action: str) -> bool:
        """Whether the first action after the fault, which follows up to three sound months, is the right one."""
        watcher = self.watcher(baseline)
        months = [Batch(at, str(at), self.draw(MONTH)) for at in range(run % 4)]
        memory = watcher.run(Memory(), months)
        for _ in range(within):
            months.append(Batch(len(months), str(len(months)), fault(self.draw(MONTH), run)))
            memory = watcher.run(memory, months)
            if (said := action_for(list(memory.findings))[0]) != "nothing":
                return said == action
        return False


def main(folder: Path, runs: int) -> None:
    hospital = Hospital(folder)
    alarm, caught = hospital.false_alarm, hospital.caught
    trials: dict[str, Callable[[int], bool]] = {
        "1.5 times the odds, baseline 4,800": lambda run: caught(
            run, 4800, hospital.deadlier, 3, "recalibrate"
        ),
        "no change, looks 1 to 12, baseline 4,800": lambda _: alarm(4800, [MONTH] * 12),
        "vanished lab": lambda run: caught(run, 2400, hospital.vanished, 1, "fix the feed"),
        "changed unit": lambda run: caught(run, 2400, hospital.other_unit, 1, "fix the feed"),
        "1.5 times the odds, baseline 2,400": lambda run: caught(
            run, 2400, hospital.deadlier, 3, "recalibrate"
        ),
        "1.5 times the odds, baseline 1,200": lambda run: caught(
            run, 1200, hospital.deadlier, 3, "recalibrate"
        ),
        "lost ranking": lambda run: caught(run, 4800, hospital.unranked, 3, "retrain"),
        "no change, looks 13 to 24, baseline 4,800": lambda _: alarm(4800, [MONTH] * 24),
        "no change, baseline 600": lambda _: alarm(600, [MONTH] * 12),
        "no change, uneven months, everyone twice": lambda _: alarm(2400, [100, 700, 400] * 4, 2),
    }
    pool, file = hospital.pool, folder / "results.json"
    print(
        f"{len(pool):,} stays, {pool.outcome.mean():.1%} die, {len(hospital.labs)} labs, {len(hospital.units)} units"
    )
    results = json.loads(file.read_text()) if file.exists() else {}
    for number, (name, trial) in enumerate(trials.items()):
        done = results.setdefault(name, [])
        for run in range(len(done), runs):
            hospital.rng = np.random.default_rng([number, run])
            done.append(trial(run))
        file.write_text(json.dumps(results))
        print(f"{name}: {np.mean(done):.1%} of {len(done)} watches", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    main(**vars(parser.parse_args()))
