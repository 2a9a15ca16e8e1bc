"""How long the demo's home takes to show, from starting the server: `python benchmarks/start.py`.

A one-line Streamlit app is started in the same run, so that the ratio holds on a busy computer too.
"""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

ROUNDS = 3
LAST_WORDS = "What was planted"


def seconds_to_show(browser: Browser, launcher: list[str]) -> tuple[float, float]:
    """By the clock, and of the server's CPU."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {"STREAMLIT_SERVER_HEADLESS": "true", "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false"}
    page, started = browser.new_page(), time.perf_counter()
    server = psutil.Popen(
        [sys.executable, "-m", *launcher, str(port)], env=os.environ | settings, stdout=subprocess.DEVNULL
    )
    try:
        while not any(each.laddr.port == port for each in server.net_connections()):
            if server.poll() is not None:
                sys.exit("The server didn't start.")
            time.sleep(0.05)
        page.goto(f"http://127.0.0.1:{port}")
        page.get_by_text(LAST_WORDS).wait_for(timeout=120_000)
        return time.perf_counter() - started, sum(server.cpu_times()[:2])
    finally:
        page.close()
        server.kill()
        server.wait()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        script = Path(folder, "one_line.py")
        script.write_text(f"import streamlit; streamlit.write({LAST_WORDS!r})", encoding="utf-8")
        launchers = {
            "one-line app": ["streamlit", "run", str(script), "--server.address=127.0.0.1", "--server.port"],
            "demo's home": ["tee4ehr", "app", "--demo", "--port"],
        }
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rounds = [[seconds_to_show(browser, each) for each in launchers.values()] for _ in range(ROUNDS)]
    medians = [
        [statistics.median(kind) for kind in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)
    ]
    for name, (clock, cpu) in zip(launchers, medians, strict=True):
        print(f"{name:<14}{clock:5.1f} s ({clock / medians[0][0]:.1f}×), server CPU {cpu:.1f} s")


if __name__ == "__main__":
    main()
