"""What every command shares: progress on standard error, one result on standard output, plain errors."""

import json
import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from drift.errors import InputError, Option
from drift.outputs import lacks_room
from drift.progress import Progress

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what has this name.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COND", help="Keep only rows that meet COLUMN=V1,V2 or COLUMN=LOW..HIGH."),
]
Test = Annotated[
    list[str] | None,
    typer.Option(metavar="COND", help="Hold out the stays that meet this, such as later dates or a site."),
]
Until = Annotated[float | None, typer.Option(metavar="HOURS", help="Read each stay up to this hour only.")]
Report = Annotated[
    Path | None,
    typer.Option(metavar="FILE.html", help="Also write a report to share: no rows, no counts from 1 to 4."),
]
Processes = Annotated[
    int | None, typer.Option(metavar="N", help="Local processes to use. By default, large work gets up to 4.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Use this Dask cluster, whose workers share the workspace."),
]


@contextmanager
def working() -> Iterator[Progress]:
    """Wraps a command's work. A mistake in the input ends it with a sentence and exit status 1."""
    try:
        with _progress() as progress:
            yield progress
    except (InputError, OSError) as error:
        from tee4ehr.workspace.scratch import no_room

        told = no_room(None) if isinstance(error, OSError) and lacks_room(error) else error
        message = told.worded(Option.as_flag) if isinstance(told, InputError) else str(told)
        print(message, file=sys.stderr)
        raise typer.Exit(1) from error


def show(result: dict[str, Any], lines: Sequence[str], as_json: bool) -> None:
    """Prints the result for a program, or the lines for a person."""
    print(json.dumps(_plain(result), allow_nan=False) if as_json else "\n".join(lines))


def or_auto(processes: int | None) -> int | Literal["auto"]:
    return "auto" if processes is None else processes


def number(value: float | None, pattern: str = ".3f") -> str:
    return "–" if value is None or math.isnan(value) else format(value, pattern)


def _plain(value: Any) -> Any:
    """Arrays become lists, and an undefined number becomes null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def _progress() -> Iterator[Progress]:
    if sys.stderr.isatty():
        from rich import progress as rich
        from rich.console import Console

        columns = (
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TextColumn("{task.description}", markup=False),
        )
        with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda fraction, message: bar.update(task, completed=fraction, description=message)
        return

    last = None

    def report(fraction: float, message: str) -> None:
        nonlocal last
        if message != last:
            last = message
            print(message, file=sys.stderr, flush=True)

    yield report
