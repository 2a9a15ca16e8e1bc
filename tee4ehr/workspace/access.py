"""Who may see the user's workspace: for now, only someone at this computer."""

import os

from drift.errors import InputError
from tee4ehr.workspace.store import Workspace

DEMO = "TEE4EHR_DEMO"
"""With this variable set, the app shows the shipped demo alone."""
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def check_host(host: str | None, *, demo: bool) -> None:
    if not demo and host not in LOOPBACK:
        raise InputError(
            "The app has no sign-in, so it shows your workspace on this computer only (127.0.0.1). "
            "To show the simulated demo to others, use: tee4ehr app --demo --host HOST"
        )


def served_workspace(host: str | None) -> Workspace:
    """What an app that listens on `host` may show."""
    demo = bool(os.environ.get(DEMO))
    check_host(host, demo=demo)
    return Workspace.demo() if demo else Workspace.open()
