"""Writes the grid's results into the tables of docs/benchmarks/results.md: `python -m benchmarks.tables`."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.grid import LOSSES, RESULTS, finished
from tee4ehr.training import recipes

PAGE = Path(__file__).parents[1] / "docs/benchmarks/results.md"
SEQUENCES = ("stackoverflow", "taxi")

# The paper's figures. Table 4: next-event AUROC and the probe's AUPRC, on P12 and then on P19.
TABLE_4 = {
    ("tee", "pp-ml"): (0.788, 0.277, 0.768, 0.122),
    ("tee+dam", "pp-ml"): (0.747, 0.251, 0.778, 0.242),
    ("tee", "ae"): (0.816, 0.287, 0.904, 0.178),
    ("tee+dam", "ae"): (0.846, 0.286, 0.923, 0.269),
    ("tee", "pp-single"): (0.823, 0.305, 0.903, 0.194),
    ("tee+dam", "pp-single"): (0.848, 0.309, 0.911, 0.290),
}
# Tables 5 and 6: AUROC, AUPRC, F1 and 10nn-ps, on P12 and then on P19.
TABLES_5_AND_6 = {
    "dam": (0.857, 0.536, 0.498, 0.812, 0.876, 0.486, 0.477, 0.679),
    "tee+dam": (0.844, 0.509, 0.486, 0.865, 0.875, 0.496, 0.484, 0.735),
    "tee+dam-ae": (0.862, 0.536, 0.518, 0.925, 0.888, 0.503, 0.492, 0.836),
    "tee+dam-pp-ml": (0.849, 0.495, 0.486, 0.910, 0.876, 0.500, 0.499, 0.788),
    "tee+dam-pp-single": (0.858, 0.537, 0.509, 0.929, 0.887, 0.504, 0.494, 0.823),
    "tee-ae+dam": (0.858, 0.529, 0.516, 0.917, 0.881, 0.489, 0.481, 0.821),
    "tee-pp-ml+dam": (0.851, 0.503, 0.488, 0.914, 0.876, 0.495, 0.487, 0.787),
    "tee-pp-single+dam": (0.854, 0.524, 0.506, 0.915, 0.881, 0.506, 0.504, 0.833),
}
# Tables 2 and 3: weighted F1 on Stack Overflow. Table 3's is with the AE loss, for w from 0 to 3.
TABLE_2 = {"pp-mc": 0.32, "pp-single": 0.36, "ae": 0.38}
TABLE_3 = {"concat": (0.32, 0.38, 0.37, 0.36), "sum": (0.33, 0.34, 0.35, 0.36)}

HEADLINE = {"auroc": "AUROC", "auprc": "AUPRC", "f1": "F1", "pattern_similarity": "10nn-ps"}
NEIGHBORS = HEADLINE | {"neighbor_auroc": "Neighbor AUROC"}
SELF = {"log_likelihood": "Log-likelihood", "next_event_auroc": "Next-event AUROC", "auprc": "Probe AUPRC"}


def runs(prefix: str) -> list[dict[str, float]]:
    return [result for key, result in finished().items() if key.rpartition("/")[0] == prefix]


def cell(prefix: str, score: str, paper: float | None = None, *, spread: bool = False) -> str:
    values = [result[score] for result in runs(prefix) if score in result]
    text = f"{np.mean(values):.3f}".replace("-", "−") if values else "–"
    if spread and len(values) > 1:
        text += f" ± {np.std(values, ddof=1):.3f}"
    return text if paper is None else f"{text} ({paper:.{2 if score == 'next_event_f1' else 3}f})"


def row(title: str, prefix: str, scores: Iterable[str]) -> list[str]:
    return [
        title,
        str(len(runs(prefix))),
        *(cell(prefix, score, spread=score in ("auroc", "auprc")) for score in scores),
    ]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ([*cells, *[""] * (len(header) - len(cells))] for cells in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def headline(rows: Iterable[Sequence[str]]) -> str:
    return table(["Model", "Splits", *NEIGHBORS.values()], rows)


def trees(prefix: str, title: str = "Boosted trees") -> list[str]:
    return row(title, prefix, ["baseline_auroc", "baseline_auprc"])


def against_trees() -> str:
    rows = []
    for cohort in ("p12", "p19-published", "p19-landmark"):
        found = runs(f"{cohort}/default")
        chosen = [sum(run["tree_weight"] == weight for run in found) for weight in (0, 0.5, 1)]
        gains = [run["auroc"] - run["baseline_auroc"] for run in found]
        cells = (f"{gain:+.3f}".replace("-", "−") for gain in (np.mean(gains), min(gains)))
        rows.append([f"`{cohort}`", *map(str, chosen), *cells])
    return table(["Data", "Network", "Blend", "Trees", "AUROC over the trees'", "In the worst split"], rows)


def supervised(cohort: str, start: int) -> str:
    rows = (
        [
            recipes.VARIANTS[name].title,
            str(len(runs(f"{cohort}/{name}"))),
            *(
                cell(f"{cohort}/{name}", *pair)
                for pair in zip(NEIGHBORS, [*paper[start : start + 4], None], strict=True)
            ),
        ]
        for name, paper in TABLES_5_AND_6.items()
    )
    return headline(rows)


def self_supervised() -> str:
    rows = []
    for (cohort, start), loss, parts in product(
        (("p12", 0), ("p19-published", 2)), LOSSES, ("tee", "tee+dam")
    ):
        prefix, paper = f"{cohort}/self {parts} {loss}", [None, *TABLE_4[parts, loss][start : start + 2]]
        cells = (cell(prefix, *pair) for pair in zip(SELF, paper, strict=True))
        rows.append([cohort[:3].upper(), recipes.LOSSES[loss], parts.upper(), str(len(runs(prefix))), *cells])
    return table(["Data", "Loss", "Model", "Splits", *SELF.values()], rows)


def losses() -> str:
    thp, rows = json.loads((RESULTS.parent / "thp.json").read_text(encoding="utf-8")), []
    for cohort in SEQUENCES:
        scores = (thp[cohort][name] for name in ("log_likelihood", "accuracy", "weighted_f1"))
        rows.append([f"`{cohort}`", "EasyTPP's THP", *(f"{score:.3f}".replace("-", "−") for score in scores)])
        for loss, paper in TABLE_2.items():
            prefix = f"{cohort}/{loss}"
            f1 = cell(prefix, "next_event_f1", paper if cohort == SEQUENCES[0] else None)
            cells = (cell(prefix, score) for score in ("log_likelihood", "next_event_accuracy"))
            rows.append([f"`{cohort}`", f"TEE, {recipes.LOSSES[loss]}", *cells, f1])
    return table(["Data", "Model", "Log-likelihood", "Accuracy", "Weighted F1"], rows)


def shifts() -> str:
    rows = (
        [
            f"`{cohort}`",
            encoding,
            *(
                cell(
                    f"{cohort}/ae w={shift} {encoding}",
                    "next_event_f1",
                    paper if cohort == SEQUENCES[0] else None,
                )
                for shift, paper in enumerate(TABLE_3[encoding])
            ),
        ]
        for cohort, encoding in product(SEQUENCES, TABLE_3)
    )
    return table(["Data", "Time encoding", *(f"w = {shift}" for shift in range(4))], rows)


def tables() -> dict[str, str]:
    by_hour = [f"{score}{hour}" for score in ("calibration_slope", "auroc") for hour in ("_12", "_24", "")]
    return {
        "p12": headline(
            [
                row("`default`", "p12/default", NEIGHBORS),
                row("`default` without the density term", "p12/no-density", NEIGHBORS),
                row("`portable`", "p12/portable", NEIGHBORS),
                row("`best`", "p12/best", NEIGHBORS),
                row("`paper`", "p12/paper", NEIGHBORS),
                trees("p12/default"),
                ["The paper's best in each column", "5", "0.862", "0.537", "0.518", "0.929"],
            ]
        ),
        "hours": table(
            ["Model", *(f"{score}, hour {hour}" for score in ("Slope", "AUROC") for hour in (12, 24, 48))],
            (
                [f"`{name}`", *(cell(f"p12/{name}", score) for score in by_hour)]
                for name in ("default", "portable", "best")
            ),
        ),
        "risk": against_trees(),
        "p19-published": headline(
            [
                row("`default`", "p19-published/default", NEIGHBORS),
                trees("p19-published/default"),
                row("Record length alone", "p19-published/default", ["length_auroc", "length_auprc"]),
                ["The paper's best in each column", "5", "0.888", "0.506", "0.504", "0.836"],
            ]
        ),
        "p19-landmark": headline(
            [
                row("`default`", "p19-landmark/default", NEIGHBORS),
                trees("p19-landmark/default"),
                row("`default`, hospital A to B", "p19-landmark/a-to-b", NEIGHBORS),
                trees("p19-landmark/a-to-b", "Boosted trees, hospital A to B"),
            ]
        ),
        "variants-p12": supervised("p12", 0),
        "variants-p19": supervised("p19-published", 4),
        "self-supervised": self_supervised(),
        "losses": losses(),
        "shifts": shifts(),
    }


def main() -> None:
    made = tables()
    text = re.sub(
        r"<!-- (\S+) -->\n(\|.*\n)*",
        lambda mark: f"<!-- {mark[1]} -->\n{made[mark[1]]}\n",
        PAGE.read_text(encoding="utf-8"),
    )
    PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
