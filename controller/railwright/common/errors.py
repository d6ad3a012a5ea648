"""The error that every command shows without a traceback."""


class UserError(Exception):
    """A failure that the user can fix. Its message says what is wrong and what to do."""
