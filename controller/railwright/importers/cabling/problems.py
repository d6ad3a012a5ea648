"""Collects the errors in a sheet, so that they can all be reported at once."""

from collections import defaultdict
from string import ascii_uppercase
from typing import NamedTuple

from railwright.api.errors import FieldError, InvalidInput
from railwright.common.text import listed


class Column(NamedTuple):
    place: int
    title: str

    def __str__(self) -> str:
        return f"column {_letters(self.place)} ({self.title})"


class Cell(NamedTuple):
    text: str
    row: int
    column: Column | None


class Unreadable(Exception):
    """A cell that cannot be parsed. The arguments are the problem and a hint."""


class Terms(NamedTuple):
    """The words in messages that differ between a sheet and a DOT file."""

    row: str = "row"
    has_columns: bool = True
    give_role: str = "say which in the columns A role and B role: Leaf, Spine, Host or External"
    give_hwsku: str = "give --hwsku or a hwsku column"


SHEET = Terms()


class Problems:
    def __init__(self, file: str, terms: Terms = SHEET) -> None:
        self.terms = terms
        self._file = file
        self._rows: dict[tuple[Column | None, str, str], list[int]] = defaultdict(list)

    def add(self, cell: Cell, problem: str, hint: str) -> None:
        column = cell.column if self.terms.has_columns else None
        self._rows[column, problem, hint].append(cell.row)

    def of_row(self, row: int, problem: str, hint: str) -> None:
        self.add(Cell("", row, None), problem, hint)

    def where(self, *rows: int) -> str:
        distinct = sorted(set(rows))
        return f"{self.terms.row}{'s' * (len(distinct) > 1)} {listed(distinct, 8)}"

    def raise_any(self) -> None:
        if self._rows:
            raise self.error()

    def error(self) -> InvalidInput:
        """Returns the errors, merging a problem that recurs in many rows."""
        errors = []
        by_first_row = sorted(self._rows.items(), key=lambda item: min(item[1]))
        for (column, problem, hint), rows in by_first_row:
            place = ", ".join(map(str, filter(None, [self.where(*rows), column])))
            errors.append(FieldError(None, (place,), problem, hint, file=self._file))
        return InvalidInput(errors)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}...")


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + ascii_uppercase[place % 26]
