"""Parses an hwsku's `.ini` files into rows, each with its location for error messages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from railwright.api.errors import FieldError
from railwright.api.limits import SWITCH_BYTES, read_file
from railwright.common.errors import UserError

PORTS, LOOKUP = "port_config.ini", "pg_profile_lookup.ini"
# The columns that SONiC assumes in a file with no header.
_PORT_COLUMNS = ("name", "lanes", "alias", "index")
_LOOKUP_COLUMNS = ("speed", "cable", "size", "xon", "xoff", "threshold", "xon_offset")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    within: tuple[str, ...] = ()
    """Its path within a JSON file, where there is no line number."""

    def error(self, column: str, problem: str, hint: str) -> FieldError:
        path = (*self.within, column)
        return FieldError(None, path, problem, hint, file=str(self.path), line=self.line)

    def number(self, column: str, errors: list[FieldError], text: str | None = None) -> int:
        text = self.cells[column] if text is None else text
        if re.fullmatch("-?[0-9]{1,18}", text):
            return int(text)
        problem = f"{self.cells[column]!r} is not a whole number"
        errors.append(self.error(column, problem, "correct it"))
        return 0


def text_of(path: Path) -> str:
    try:
        return read_file(path, SWITCH_BYTES).decode("utf-8-sig")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; copy the hwsku folder again") from None
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8; save it as UTF-8") from None


def port_rows(folder: Path, errors: list[FieldError]) -> list[Row]:
    return [*_rows(folder / PORTS, _PORT_COLUMNS, 2, errors)]


def lookup_rows(folder: Path, errors: list[FieldError]) -> list[Row]:
    """Returns the lossless rows. For a repeated speed and cable, SONiC keeps the later."""
    path = folder / LOOKUP
    rows = _rows(path, _LOOKUP_COLUMNS, 5, errors) if path.exists() else ()
    latest = {(row.cells["speed"], row.cells["cable"].lower()): row for row in rows}
    return [row for (_, cable), row in latest.items() if cable != "0m"]


def _rows(
    path: Path, columns: tuple[str, ...], needed: int, errors: list[FieldError]
) -> Iterator[Row]:
    """Yields rows. A comment that names the first `needed` columns is the header."""
    required, named = set(columns[:needed]), False
    for number, line in enumerate(text_of(path).splitlines(), 1):
        content, _, comment = line.partition("#")
        cells = [cell.strip(",") for cell in content.split() if cell.strip(",")]
        if required <= set(header := tuple(map(str.lower, cells or comment.lstrip("#").split()))):
            # SONiC reads an xon_offset whether or not the header names it.
            columns, named = _LOOKUP_COLUMNS if header == _LOOKUP_COLUMNS[:-1] else header, True
        elif cells:
            row = Row(path, number, dict(zip(columns, cells, strict=False)))
            # A space among the lanes would move every later value into the wrong column.
            may_overflow = not named and not re.search(r",\s+\d|\s,", content)
            if required <= row.cells.keys() and (len(cells) <= len(columns) or may_overflow):
                yield row
            else:
                problem = f"has {len(cells)} values for the columns {' '.join(columns)}"
                errors.append(row.error("row", problem, "give one for each, with no space inside"))
