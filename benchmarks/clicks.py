"""How long each click and lasso on the explore pages takes to answer, in Chromium.

    python -m benchmarks.clicks MODEL COHORT [--umap]

The workspace holds what `tee4ehr prepare` stores for the same words. The subgroups made here are deleted again.
"""

import argparse
import os
import shutil
import socket
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Page, sync_playwright

from tee4ehr.analysis.subgroup_store import SavedSubgroups
from tee4ehr.workspace import Workspace
from tests.browser import gestures as user
from tests.browser.conftest import CHROMIUM_FLAGS

# An answer runs from the user's last input to the frame after the script has ended and every chart is drawn.
# Its first sign is that, or a sign of progress before it.
CLOCK = """
for (const type of ['pointerup', 'keydown']) addEventListener(type, event => {
    window.asked = event.timeStamp;
}, true);
new MutationObserver(() => {
    window.ran ||= !!document.querySelector('[data-test-script-state="running"]');
    const charts = [...document.querySelectorAll('[data-testid="stPlotlyChart"]')];
    const working = document.querySelector('[data-testid="stProgress"], [data-testid="stSpinner"]');
    if (working) window.progressed ??= performance.now();
    window.done = !working && !document.querySelector('[data-test-script-state="running"], [data-stale="true"]')
        && charts.length && charts.every(chart => chart.querySelector('.main-svg'));
    for (const chart of document.querySelectorAll('.js-plotly-plot')) {
        if (!chart.timed && chart.on) chart.timed = chart.on('plotly_afterplot', stamp);
    }
    if (window.done && !window.wasDone) stamp();
    window.wasDone = window.done;
}).observe(document, {childList: true, subtree: true, attributeFilter: ['data-test-script-state', 'data-stale']});
function stamp() {
    window.answered = Infinity;
    requestAnimationFrame(() => { window.answered = performance.now(); });
}
"""
ANSWERED = "window.ran && window.done && performance.now() - window.answered > 600"

Gesture = tuple[str, Callable[[], object]]


@contextmanager
def server(environment: Mapping[str, str] = os.environ) -> Iterator[tuple[psutil.Process, str]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "tee4ehr", "app", "--port", str(port)]
    process = psutil.Popen(
        command, env={**environment, "STREAMLIT_SERVER_HEADLESS": "true"}, stdout=sys.stderr
    )
    try:
        while process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield process, f"http://127.0.0.1:{port}"
    finally:
        for each in [*process.children(recursive=True), process]:
            each.kill()
        process.wait()


@contextmanager
def no_subgroup_left(cohort: str) -> Iterator[None]:
    workspace = Workspace.open()
    store = SavedSubgroups(workspace, workspace.cohort(cohort))
    before = set(store.all())
    try:
        yield
    finally:
        for key, group in store.all().items():
            if key not in before and group.outline:
                store.delete(key)


def tour(page: Page, random: np.random.Generator, umap: bool) -> Iterator[Gesture]:
    """Leads up to each gesture, and yields its last movement."""
    places = user.dots(page, "map-chart")[1]
    user.trace_loop(page, user.loop((random.choice(places) + places.mean(axis=0)) / 2))
    yield "Lasso", page.mouse.up
    yield "Keep the subgroup", page.get_by_role("button", name="Keep").click
    lists = {"Colour by": ("Predicted risk", "Outcome"), "Layout": ("UMAP", "t-SNE") if umap else ()}
    for label, choices in lists.items():
        for choice in choices:
            user.open_list(page, label)
            yield f"Change '{label}'", user.option(page, choice).click
    yield "Open 'New subgroup'", page.get_by_role("button", name="New subgroup").click
    yield "Suggest clusters", page.get_by_role("radio", name="Suggested clusters").click
    page.keyboard.press("Escape")
    yield "Open Attention", user.sidebar_link(page, "Attention").click
    user.open_list(page, "Second subgroup")
    yield "Change a subgroup", user.option(page, "Highest-risk fifth").click
    yield "Who is behind a cell", page.get_by_role("button", name="Open a cell").click
    yield "Close that", partial(page.keyboard.press, "Escape")
    page.get_by_role("button", name="Options").click()
    page.get_by_role("slider", name="(ε)").focus()
    yield "Change ε", partial(page.keyboard.press, "ArrowRight")
    yield "Change ε back", partial(page.keyboard.press, "ArrowLeft")
    page.keyboard.press("Escape")
    for part in ("Who they are", "What brings on what", "Does it repeat?", "Matrices"):
        yield f"Show '{part}'", page.get_by_role("radio", name=part).click
    yield "Open Similar patients", user.sidebar_link(page, "Similar patients").click
    yield "Open a tab", page.get_by_role("tab", name="On the map").click
    user.chart(page, "locator").scroll_into_view_if_needed()
    user.point_at(page, "locator", random.choice(user.dots(page, "locator")[1]))
    page.mouse.down()
    yield "Click a patient", page.mouse.up
    yield "Open Patient map", user.sidebar_link(page, "Patient map").click


def cpu(processes: Iterable[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def chromium(kind: str) -> list[psutil.Process]:
    return [
        each
        for each in psutil.Process().children(recursive=True)
        if f"--type={kind}" in " ".join(each.cmdline())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("cohort")
    parser.add_argument("--umap", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    seconds, random = defaultdict(list), np.random.default_rng(0)
    with no_subgroup_left(options.cohort), server() as (process, address), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.add_init_script(CLOCK)
        page.goto(f"{address}/Patient_map?cohort={options.cohort}&model={options.model}")
        page.wait_for_function(ANSWERED, polling=100, timeout=120_000)
        workers = [
            [process, *process.children(recursive=True)],
            chromium("renderer"),
            chromium("gpu-process"),
        ]
        for _ in range(options.rounds):
            for name, finish in tour(page, random, options.umap):
                page.evaluate("window.ran = false; window.progressed = null")
                before = np.array([cpu(each) for each in workers])
                finish()
                page.wait_for_function(ANSWERED, polling=100, timeout=300_000)
                waited = page.evaluate("[progressed ?? answered, answered].map(at => (at - asked) / 1000)")
                seconds[name].append([*waited, *([cpu(each) for each in workers] - before)])
                print(name, np.round(seconds[name][-1], 2), file=sys.stderr)

    columns = ["first sign", "answer", "server CPU", "page CPU", "graphics CPU"]
    table = pd.DataFrame({name: np.median(runs, axis=0) for name, runs in seconds.items()}, columns).T
    table.insert(1, "slowest sign", [max(run[0] for run in runs) for runs in seconds.values()])
    print(f"Median seconds\n{table.round(2).to_string()}")
    print(f"Load average {psutil.getloadavg()[0]:.1f} on {psutil.cpu_count()} cores")


if __name__ == "__main__":
    main()
