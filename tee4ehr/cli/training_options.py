"""The options that `train` and `tune` share: declared once, read into the API's keywords, and spelled back."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from tee4ehr.cli.console import Test, Where


def _declared(
    splits: Annotated[Path | None, typer.Option(help="A table of ids, then train/val/test columns.")] = None,
    split: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of --splits to use.")
    ] = None,
    where: Where = None,
    test: Test = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the data, if not the preset's.")] = None,
    seed: int = 0,
    preset: Annotated[str, typer.Option(help="default, portable, best, paper or sequences.")] = "default",
    variant: Annotated[
        str | None,
        typer.Option(
            help="One of the paper's: tee, dam, tee+dam, tee+dam-LOSS or, with a pretrained and frozen TEE, "
            "tee-LOSS+dam, where LOSS is ae, pp-ml or pp-single."
        ),
    ] = None,
    loss: Annotated[
        str | None, typer.Option(help="For the next event: ae, pp-single, pp-mc or pp-ml.")
    ] = None,
    self_supervised: Annotated[
        bool,
        typer.Option(
            "--self-supervised", help="Keep the outcome out of the embedding; a probe gives the risk."
        ),
    ] = False,
    pretrained: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Take this model's TEE, frozen.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change a setting, such as mask_shift=1 or time_encoding=sum."
        ),
    ] = None,
    device: Annotated[
        str, typer.Option(help="cpu, cuda, mps, or auto for a GPU where there is one.")
    ] = "cpu",
) -> None:
    """Only its signature is used."""


def with_training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees these options in place of the command's parameter `options`, which gets them as keywords."""
    shared, parameters = inspect.signature(_declared).parameters, list[inspect.Parameter]()
    for name, own in inspect.signature(command).parameters.items():
        parameters += shared.values() if name == "options" else [own]

    @wraps(command)
    def run(**given: Any) -> None:
        options = {name: given.pop(name) for name in shared}
        pairs = (assignment.partition("=") for assignment in options["settings"] or ())
        settings = {name.strip().replace("-", "_"): value.strip().lower() for name, _, value in pairs}
        splits = options["splits"] and options["splits"].resolve()
        command(**given, options=options | {"settings": settings, "splits": splits})

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def flags(options: Mapping[str, Any]) -> list[str]:
    """Keywords of `train`, as its command takes them."""
    words = []
    for option, value in options.items():
        if option != "settings":
            flag = "--" + option.replace("_", "-")
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag] if each is True else [flag, str(each)]
    for setting, value in options.get("settings", {}).items():
        words += ["--set", f"{setting}={value}"]
    return words
