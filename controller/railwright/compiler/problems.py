"""Tells what the resources alone decide from what a switch, or a Secret, has a say in."""


class Provisional(str):
    """A problem that may be gone once those have been read, so that `validate` passes it."""

    __slots__ = ()


def of_setting(setting: str, problem: str) -> str:
    """The problem under the name of a Fabric's field, as provisional as it was."""
    return type(problem)(f"{setting}: {problem}")
