"""The one error that users see."""


class LifecycleError(Exception):
    """A failure whose message gives the cause and the remedy. The command exits with 1."""
