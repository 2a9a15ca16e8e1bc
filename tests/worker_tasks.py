"""Tasks for the tests of workers. They import little, so that a worker starts quickly."""

import os
import time

from drift.errors import InputError


def square(workspace, folder, number, fatal=False):
    """A `fatal` one ends its process, the first time."""
    if fatal and not (folder / "died").exists():
        (folder / "died").touch()
        os._exit(1)
    time.sleep(0.2 * (number == 0))
    return [number**2, os.getpid()]


def fail(workspace, folder, stay, plainly):
    raise (InputError if plainly else KeyError)(f"The stay '{stay}' is odd.")


def linger(workspace, folder):
    time.sleep(600)
