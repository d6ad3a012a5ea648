"""What is wrong with an input, where, and what to do about it."""

import difflib
import operator
from collections.abc import Iterable
from dataclasses import dataclass

from railwright.api.base import FieldPath, Ref


class UserError(Exception):
    """A failure that the user can mend. Its message is shown without a traceback."""


@dataclass(frozen=True)
class Fault:
    ref: Ref | None
    path: FieldPath
    problem: str
    remedy: str
    reason: str = "Invalid"
    """The stable word for a condition."""
    file: str = ""
    line: int = 0

    @property
    def field(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return "".join(steps).removeprefix(".")

    @property
    def message(self) -> str:
        return ": ".join(filter(None, (self.field, f"{self.problem}; {self.remedy}")))

    def follows_from(self, others: Iterable["Fault"]) -> bool:
        """Whether another fault is in the same field, or in one around or inside it."""
        return any(
            other.ref == self.ref and all(map(operator.eq, other.path, self.path))
            for other in others
            if other.path
        )

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(filter(None, (place, str(self.ref or ""), self.message)))


class InvalidInput(UserError):
    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = sorted(faults, key=lambda fault: (fault.file, fault.line))
        super().__init__("\n".join(map(str, self.faults)))


def listed(names: Iterable[object], most: int = 4) -> str:
    """The first few of a list that may hold thousands."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def numbered(sentences: list[str], most: int = 8) -> str:
    """For items that hold commas of their own."""
    rest = f" and {len(sentences) - most} more" if len(sentences) > most else ""
    return " ".join(f"({n}) {text}" for n, text in enumerate(sentences[:most], 1)) + rest


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def suggest(wrong: str, choices: Iterable[str], otherwise: str) -> str:
    """A remedy that names the likeliest intended spelling, if there is one."""
    spellings = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(wrong.lower(), spellings, n=1, cutoff=0.7)
    return f"did you mean {spellings[close[0]]}? If not, {otherwise}" if close else otherwise
