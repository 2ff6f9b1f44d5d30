"""The error that a user can fix."""


class InputError(ValueError):
    """A mistake in the input or settings. The message names the cause and the next step."""
