"""Faults that a user can mend. Each message is one line that names the cause."""


class OclError(Exception):
    """Shown to the user as it is, without a traceback."""


class InputError(OclError):
    """A file, message or option cannot be used."""


class ModelError(OclError):
    """The network's files or its device are not ready."""
