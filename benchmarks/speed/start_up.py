"""How soon `tee4ehr --help` answers."""

import time
from statistics import median

from benchmarks.speed.bench import Bench, save

TIMES = 7


def measure(bench: Bench) -> None:
    clock, cpu = [], []
    for _ in range(TIMES):
        start = time.perf_counter()
        cpu.append(bench.run("-m", "tee4ehr", "--help")[1])
        clock.append(time.perf_counter() - start)
    save("help", {"cpu_seconds": median(cpu), "seconds": median(clock)})
