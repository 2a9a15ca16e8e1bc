"""Where the app's files and the user's workspace are."""

import os
from pathlib import Path

from platformdirs import user_data_path


def app_folder() -> Path:
    """The folder with `app.py`, `pages` and `assets`: inside the package for a wheel, else the checkout."""
    package = Path(__file__).resolve().parent
    return package / "_app" if (package / "_app").is_dir() else package.parent


def shipped_folder() -> Path:
    """The read-only workspace that comes with the app."""
    return app_folder() / "assets" / "workspace"


def home_folder() -> Path:
    home = os.environ.get("TEE4EHR_HOME")
    return Path(home).expanduser().resolve() if home else user_data_path("tee4ehr", appauthor=False)
