"""How the packet lab fails."""

from railwright.api.faults import UserError


class LabError(UserError):
    """The lab itself could not be built or run."""


class CannotExpress(LabError):
    """A configuration has something that the lab would otherwise leave out unnoticed."""

    def __init__(self, what: str, remedy: str = "try the fabric without it") -> None:
        super().__init__(f"The packet lab cannot express {what}; {remedy}")
        self.what, self.remedy = what, remedy
