"""Validation errors: what is wrong with an input, where, and how to fix it."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from railwright.api.base import FieldPath, Ref
from railwright.api.reasons import Reason
from railwright.common.errors import UserError


@dataclass(frozen=True)
class FieldError:
    ref: Ref | None
    path: FieldPath
    problem: str
    hint: str
    reason: Reason = Reason.INVALID
    """The reason to give in a condition."""
    file: str = ""
    line: int = 0

    @property
    def field(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return "".join(steps).removeprefix(".")

    @property
    def message(self) -> str:
        return ": ".join(filter(None, (self.field, f"{self.problem}; {self.hint}")))

    def follows_from(self, others: Iterable["FieldError"]) -> bool:
        """Whether another error is in the same field, or in a parent or child of it."""
        return any(
            other.ref == self.ref and all(map(operator.eq, other.path, self.path))
            for other in others
            if other.path
        )

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(filter(None, (place, str(self.ref or ""), self.message)))


class InvalidInput(UserError):
    def __init__(self, errors: Iterable[FieldError]) -> None:
        self.errors = sorted(errors, key=lambda error: (error.file, error.line))
        super().__init__("\n".join(map(str, self.errors)))
