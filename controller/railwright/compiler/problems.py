"""Marks problems that may go away once the switch, or a Secret, has been read."""


class Provisional(str):
    """A problem that the resources alone cannot confirm, so `validate` does not report it."""

    __slots__ = ()


def of_setting(setting: str, problem: str) -> str:
    """Prefixes a problem with the Fabric's field. A provisional problem stays provisional."""
    return type(problem)(f"{setting}: {problem}")
