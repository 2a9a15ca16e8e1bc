"""What the server does around the pages: at its start, and before Streamlit sees a request."""

import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from threading import Thread

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from streamlit.web.server.server_util import get_display_address, get_url

from drift.errors import InputError
from tee4ehr.ui.common.logs import withhold_exception_messages
from tee4ehr.ui.server.gate import Gate
from tee4ehr.ui.server.history import History
from tee4ehr.ui.server.sign_in_routes import SignInRoutes
from tee4ehr.ui.server.warming import AfterWarming, start_warming
from tee4ehr.workspace.access import served_workspace
from tee4ehr.workspace.jobs import clear_abandoned_inputs

MIDDLEWARE = [Middleware(Gate), Middleware(SignInRoutes), Middleware(History), Middleware(AfterWarming)]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    withhold_exception_messages()
    # No limit, so no upload passes through the system's temporary folder. Streamlit keeps it in memory anyway.
    MultiPartParser.spool_max_size = 0
    with suppress(InputError, OSError):  # The pages say what is wrong with a workspace.
        clear_abandoned_inputs(served_workspace())
    start_warming()
    if not st.get_option("server.headless"):  # Streamlit opens no browser for an `st.App`.
        host = get_display_address(st.get_option("server.address") or "localhost")
        address = get_url(f"[{host}]" if ":" in host else host)
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    yield
