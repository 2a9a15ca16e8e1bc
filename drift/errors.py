"""The one error that users are meant to read."""


class InputError(ValueError):
    """A mistake in the user's files or options, told in one or two plain sentences."""
