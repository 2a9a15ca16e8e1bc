"""While the browser loads, the server loads what a first page needs, by rehearsing on the demo's stored results."""

import asyncio
from dataclasses import dataclass
from importlib import import_module
from threading import Lock, Thread

from starlette.types import ASGIApp, Receive, Scope, Send

PAGES = ("home", "similar_patients.headline", "similar_patients.patient_tab", "similar_patients.research_tab")

_warming = Lock()


@dataclass
class AfterWarming:
    """No page runs meanwhile: two threads that import parts of one package can each find it half done."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while scope["type"] == "websocket" and _warming.locked():
            await asyncio.sleep(0.02)
        await self.app(scope, receive, send)


def start_warming() -> None:
    def warm() -> None:
        try:
            rehearse()
        finally:
            _warming.release()

    if _warming.acquire(blocking=False):
        Thread(target=warm, daemon=True).start()


def rehearse() -> None:
    """The pages' modules, the dictionary of concepts and Plotly's parts. None of it needs torch."""
    for page in PAGES:
        import_module(f"tee4ehr.ui.{page}")
    from tee4ehr.analysis.patient.answer import answer
    from tee4ehr.analysis.patient.pool import stored_pool
    from tee4ehr.analysis.patient.record import Patient
    from tee4ehr.analysis.patient.trajectories import trajectories
    from tee4ehr.figures.similar import course_figure
    from tee4ehr.training.models import load_model
    from tee4ehr.workspace import Workspace

    demo = Workspace.demo()
    if pool := stored_pool(demo, load_model(demo, "demo"), demo.cohort("demo"), None):
        course_figure(trajectories(answer(pool, Patient.at(pool.cohort, int(pool.rows[0]))))).to_json()
