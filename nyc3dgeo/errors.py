"""Errors that the user can act on. The CLI prints them without a traceback."""


class Nyc3dgeoError(Exception):
    """The message names the input, the cause and the remedy."""


class InputError(Nyc3dgeoError):
    """A file or an option cannot be used as it is."""


class DatabaseError(Nyc3dgeoError):
    """The database cannot be installed, reached or used."""


class ModelError(Nyc3dgeoError):
    """A neural model cannot be downloaded, converted or run."""


class MissingError(InputError):
    """A photo or a vehicle that was asked for is not in the database."""


class ConflictError(Nyc3dgeoError):
    """Someone else has changed what this change was based on."""
