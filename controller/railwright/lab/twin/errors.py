"""The ways in which a Set fails."""

from enum import StrEnum
from typing import Self


class Cause(StrEnum):
    """Why a Set failed. If the GCU rejected it, the value names the GCU's exception class."""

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

    A gNMI client receives only `code` and `message`. `cause` and `reason` are what the switch's log
    would show, and help in debugging a test.
    """

    def __init__(self, cause: Cause, message: str, reason: str = "") -> None:
        super().__init__(f"{message} [{reason}]" if reason else message)
        self.code = "UNAVAILABLE" if cause is Cause.RESTARTED else "UNKNOWN"
        self.message = message
        self.cause = cause
        self.reason = reason or message

    @classmethod
    def from_gcu(cls, cause: Cause, reason: str) -> Self:
        """Builds a GCU failure. The client gets only the report's first line, not the reason."""
        return cls(cause, "Error: Failed to apply patch on the following scopes:", reason)
