"""One result of the benchmark."""

from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    """Its target, if it has one."""

    @property
    def is_met(self):
        return None if self.at_most is None else self.value <= self.at_most
