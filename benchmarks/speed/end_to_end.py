"""From P12's files to test scores, each side in one fresh process, start-up included."""

from benchmarks.environments import PEERS
from benchmarks.speed.bench import SPLIT, Bench, save


def measure(bench: Bench) -> None:
    for side, program in {
        "trees": [PEERS / "plain_trees.py"],
        "ours": ["-m", "benchmarks.speed.ours"],
    }.items():
        save(f"end_to_end/{side}", bench.result(*program, bench.p12, bench.splits, SPLIT))
