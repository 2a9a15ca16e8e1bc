"""Training options, spelled as `tee4ehr train` takes them."""

from tee4ehr.training.options import Options


def flags(options: Options) -> list[str]:
    """Those that differ from the defaults."""
    words = []
    for option, value in options.model_dump(exclude_defaults=True, exclude={"settings"}).items():
        flag = "--" + option.replace("_", "-")
        for each in value if isinstance(value, tuple) else [value]:
            words += [flag] if each is True else [flag, str(each)]
    for setting, value in options.settings.items():
        words += ["--set", f"{setting}={value}"]
    return words
