"""The packet lab's errors."""

from railwright.common.errors import UserError


class LabError(UserError):
    """The lab itself could not be built or run."""


class CannotExpress(LabError):
    """The lab cannot reproduce part of a configuration, and refuses to ignore it."""

    def __init__(self, what: str, hint: str = "try the fabric without it") -> None:
        super().__init__(f"The packet lab cannot express {what}; {hint}")
        self.what, self.hint = what, hint
