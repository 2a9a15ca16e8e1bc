"""How soon `tee4ehr --help` answers."""

from statistics import median

from benchmarks.speed.bench import Bench, save

TIMES = 7


def measure(bench: Bench) -> None:
    save("help", {"cpu_seconds": median(bench.run("-m", "tee4ehr", "--help")[1] for _ in range(TIMES))})
