"""How a Set fails."""

from enum import StrEnum
from typing import Self


class Cause(StrEnum):
    """Why a Set failed. Where the updater decided, the value is the class of its exception."""

    BAD_REQUEST = "BadRequest"
    INAPPLICABLE = "JsonPatchPathNotFound"
    INVALID = "ValueError"
    UNLOADABLE = "SonicYangException"
    RESTRICTED = "IllegalPatchOperationError"
    EMPTY_TABLE = "EmptyTableError"
    UNFINISHED = "GenericConfigUpdaterError"
    TIMEOUT = "Timeout"
    RESTARTED = "Restarted"


class SetError(Exception):
    """A failed Set. Nothing, some or all of it may have been written.

    A gNMI client learns only `code` and `message`. The `cause` and `reason` are what someone
    reading the switch's log would find out, and exist to help whoever debugs a test.
    """

    def __init__(self, cause: Cause, message: str, reason: str = "") -> None:
        super().__init__(f"{message} [{reason}]" if reason else message)
        self.code = "UNAVAILABLE" if cause is Cause.RESTARTED else "UNKNOWN"
        self.message = message
        self.cause = cause
        self.reason = reason or message

    @classmethod
    def from_updater(cls, cause: Cause, reason: str) -> Self:
        """Only the first line of the updater's report reaches the client, without the reason."""
        return cls(cause, "Error: Failed to apply patch on the following scopes:", reason)
