"""How the packet lab fails."""

from railwright.common.errors import UserError


class LabError(UserError):
    """The lab itself could not be built or run."""


class CannotExpress(LabError):
    """A configuration has something that the lab would otherwise leave out unnoticed."""

    def __init__(self, what: str, hint: str = "try the fabric without it") -> None:
        super().__init__(f"The packet lab cannot express {what}; {hint}")
        self.what, self.hint = what, hint
