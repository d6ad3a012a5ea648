"""Finds the table in a file that a spreadsheet saved."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from io import StringIO
from itertools import count, islice
from pathlib import Path

from railwright.api.limits import read_file
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.importers.cabling.columns import Header, read_header
from railwright.importers.cabling.problems import Cell, Problems

_SAVE = "save it as CSV UTF-8"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MOST_ABOVE_HEADER = 50


class Table:
    def __init__(self, path: Path, text: str, problems: Problems) -> None:
        self.skipped: dict[str, list[int]] = defaultdict(list)
        """The rows that were skipped, by reason."""
        self._problems = problems
        self._text = StringIO(text, newline="")
        self.delimiter, self._header_row, self._titles, self.header = self._find_header(path)
        for first, second in self.header.clashes:
            cell = Cell("", self._header_row, second)
            problems.add(cell, f"it says the same as {first}", "remove or rename one")
        for first, second in self.header.lengths.clashes:
            hint = "remove one, or title the segments of a path Length 1, Length 2 and so on"
            cell = Cell("", self._header_row, second)
            problems.add(cell, f"it says the same as {first}, or is another segment", hint)
        problems.raise_any()
        self.unread = [*map(str, sorted(self.header.unread))]
        # Where the comma is the decimal mark, spreadsheets use another delimiter.
        self.dot_is_decimal = self.delimiter == ","

    def _find_header(self, path: Path) -> tuple[str, int, list[str], Header]:
        """Finds the delimiter and header row, as those that name both ends of a cable."""
        declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', self._text.readline(), re.IGNORECASE)
        start, best = self._text.tell() if declared else 0, (0, 0, "", 0, [""], Header())
        for delimiter in declared[1] if declared else ",;\t|":
            self._text.seek(start)
            for number, cells in islice(self._records(delimiter, 1), _MOST_ABOVE_HEADER):
                header = read_header(cells)
                if (score := _header_score(header)) > best[0]:
                    best = score, self._text.tell(), delimiter, number, cells, header
        _, below, delimiter, number, cells, header = best
        if len(header.ends) > 1:
            self._text.seek(below)
            return delimiter, number, cells, header
        problem = "no row is a header that names both ends of a cable"
        if number:
            unread = header.unread and f", and these are not known: {listed(header.unread, 8)}"
            problem = f"row {number} names only one end of a cable{unread or ''}"
        hint = "title the columns like A device, A port, B device, B port, Length"
        raise UserError(f"{path}: {problem}; {hint}")

    def _records(
        self, delimiter: str, first: int, *, strict: bool = False
    ) -> Iterator[tuple[int, list[str]]]:
        """Yields rows, numbered as a spreadsheet shows them."""
        reader = csv.reader(self._text, delimiter=delimiter, skipinitialspace=True, strict=strict)
        for number in count(first):
            try:
                yield number, [cell.strip() for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error:
                if strict:
                    problem = "a quotation mark opens a cell and does not close it"
                    self._problems.of_row(number, problem, "close it, or remove it")
                return

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yields the data rows, padded to the width of the header."""
        width, titles = len(self._titles), [*filter(None, self._titles)]
        named = max(place for place, title in enumerate(self._titles) if title) + 1
        lengths, usual = self.header.lengths.columns, 0
        for number, cells in self._records(self.delimiter, self._header_row + 1, strict=True):
            if [*filter(None, cells)] in ([], titles):
                continue
            if cells[0].startswith("# "):
                self.skipped["comments"].append(number)
                continue
            if not re.search("[0-9]", "".join(cells)) and read_header(cells).has_ports:
                problem = f"it is another header than row {self._header_row}"
                self._problems.of_row(number, problem, "give all the rows the same columns")
                return
            if len(cells) > width:
                after = (cells[length.place + 1] for length in lengths)
                has_decimals = any(re.fullmatch("[0-9]{1,2} ?m?", cell) for cell in after)
                is_split = len(cells) > usual > 0 and has_decimals
                if is_split or any(cells[named:]):
                    hint = f"put a cell that holds {self.delimiter!r} in quotes, or add a title"
                    self._problems.of_row(number, "it has more cells than the header", hint)
                    continue
            usual = len(cells)
            yield number, cells + [""] * (width - len(cells))


def _header_score(header: Header) -> int:
    """Scores how like a header a row is. A data cell `leaf-1` is not a title like `Switch 1`."""
    if header.has_ports:
        return 3 if len(header.ends) > 1 else 1
    titles = "".join(end.columns["device"].title for end in header.ends)
    return 2 if len(header.ends) > 1 and not re.search("[0-9]", titles) else 0


def text_of(path: Path) -> str:
    try:
        content = read_file(path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; give a CSV or DOT file") from None
    if content.startswith(_WORKBOOKS):
        raise UserError(f"{path} is a workbook, such as an .xlsx, and not text; {_SAVE}")
    if b"\0" in content:
        raise UserError(f"{path} is not UTF-8: it may be UTF-16, or not text; {_SAVE}")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path} is not UTF-8, as line {line} shows; {_SAVE}") from None
