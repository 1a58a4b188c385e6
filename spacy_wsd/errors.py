"""The errors that a user can put right."""


class InputError(ValueError):
    """Bad input. The message gives the place, the cause and the fix, and never a note's text.

    The command line prints it without a traceback.
    """


class NotFittedError(InputError):
    """The component was run before it had learnt anything."""


class NoHeaderError(InputError):
    """No row of a table names the columns that are needed."""
