"""Reads a cable's length, given either whole or for each segment between patch panels.

PFC headroom depends on the length, so a column counts as a segment only if its header is clear.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from railwright.importers.cabling import values
from railwright.importers.cabling.problems import Cell, Column, Problems, Unreadable, quoted

_LENGTH = {"length", "lengths", "len", "distance"}
_UNIT = {"unit", "units", "uom"}
_TOTAL = {"total", "overall", "sum", "path", "channel", "whole"}
_SEGMENT = {"segment", "seg", "leg", "section", "span", "hop", "part", "trunk", "backbone", "riser"}
_SEGMENT |= {"horizontal", "patch", "jumper", "cord", "lead", "panel", "first", "second", "third"}
_SIDES = {*"abcdz", "from", "to", "source", "src", "destination", "dest", "dst", "near", "far"}
_SIDES |= {"local", "remote", "switch", "leaf", "spine", "host", "server"}
_FILLERS = {"cable", "link", "fiber", "fibre", "run", "side", "end", "of", "in", "no", "l", "s"}
_KNOWN = _LENGTH | _UNIT | _TOTAL | _SEGMENT | _SIDES | _FILLERS | values.LENGTH_UNITS.keys()
_WORD = re.compile("|".join(sorted(filter(str.isalpha, _KNOWN), key=len, reverse=True)))
_OF_SOMETHING_ELSE = re.compile("prefix|mask|wave|max|min|slack|spare|rated|reach")
_PANEL = re.compile(r"(?<!front[ _-])panel|patch|cassette|(?<![a-z])(pp|odf|via)(?![a-z])")
_ROUNDING_METERS = 0.5


class Title(NamedTuple):
    column: Column
    meaning: str
    """`length`, `total`, `segment`, `side`, `unit`, or `unknown` for any other length."""
    unit: str = ""
    number: int | None = None


def title_of(column: Column) -> Title | None:
    text = re.sub("end.to.end|e2e", "total", column.title.lower()[:100])
    words, is_known = [], True
    for run in re.findall(r"[^\W\d_]+", text):
        parts = _WORD.findall(run)
        # `LengthA` and `cableMeters` are compounds of known words, but `Farm` is not.
        is_sure = len(parts) == 1 or bool(_LENGTH & {*parts}) or all(len(p) > 2 for p in parts)
        is_compound = is_sure and "".join(parts) == run
        words += parts if is_compound else [run]
        is_known &= is_compound
    # Take the last unit, since `Length in m` is not in inches.
    unit = next((word for word in reversed(words) if word in values.LENGTH_UNITS), "")
    number = next(map(int, re.findall("[0-9]+", text)), None)
    if _UNIT & {*words}:
        return Title(column, "unit") if is_known else None
    has_unit = unit and (re.search(rf"[(\[]{unit}[)\]]", text) or (is_known and unit != "in"))
    if not (has_unit or _LENGTH & {*words}) or _OF_SOMETHING_ELSE.search(text):
        return None
    kinds = {
        "unknown": not is_known,
        "total": _TOTAL & {*words} and number is None,
        "segment": _SEGMENT & {*words} or number is not None,
        "side": _SIDES & {*words},
    }
    meaning = next((kind for kind, fits in kinds.items() if fits), "length")
    return Title(column, meaning, unit, number)


def is_panel(title: str) -> bool:
    return bool(_PANEL.search(title.lower()))


@dataclass
class Lengths:
    segments: list[Title] = field(default_factory=list)
    whole: Title | None = None
    units: dict[Column, Column] = field(default_factory=dict)
    """For each length column, the column that holds its unit."""
    stated: dict[Column, str] = field(default_factory=dict)
    """The unit in each column's title, or in the row under it."""
    panels: list[list[Column]] = field(default_factory=list)
    """The columns of each patch panel that lies between two segments."""
    unread: list[Column] = field(default_factory=list)
    clashes: list[tuple[Column, Column]] = field(default_factory=list)
    is_present: bool = False

    @property
    def columns(self) -> list[Column]:
        return sorted(self.stated)

    def take_units(self, cells: list[str]) -> bool:
        """Takes units from a row under the header, and returns whether it was such a row."""
        found = {column: cells[column.place].lower().strip("()[]") for column in self.stated}
        found = {column: unit for column, unit in found.items() if unit in values.LENGTH_UNITS}
        self.stated |= found
        return bool(found)


def lengths_in(titles: Sequence[Title], others: Sequence[Column]) -> Lengths:
    """Assigns roles to the length columns. `others` are the columns with no known meaning."""
    found, panels = Lengths(is_present=bool(titles)), [c for c in others if is_panel(c.title)]

    def between(among: Sequence[Title]) -> list[list[Column]]:
        return [[c for c in panels if a.column < c < b.column] for a, b in pairwise(among)]

    def with_meaning(*kinds: str) -> list[Title]:
        return [title for title in titles if title.meaning in kinds]

    parts, segments = with_meaning("length", "segment", "side"), with_meaning("segment")
    numbers = {title.number for title in segments} - {None}
    is_second = len(with_meaning("length")) == 1 and 2 in numbers and not numbers & {0, 1}
    if len(parts) > 1 and (all(between(parts)) or (is_second and parts[0].meaning == "length")):
        segments = parts
    elif segments or panels or len(with_meaning("side")) > 2:
        segments = with_meaning("segment", "side")
    wholes = [title for title in with_meaning("length", "side") if title not in segments]
    if len(wholes) == 1 and with_meaning("total") and not segments:
        segments, wholes = wholes, []
    wholes += with_meaning("total")
    if len(segments) == 1 and not wholes and segments[0].meaning == "segment" and not numbers:
        found.unread.append(segments.pop().column)  # A trunk alone is not the whole cable.
    read = sorted([*segments, *wholes])
    for title in with_meaning("unknown"):
        if read and (len(segments) > 1 or panels or title.number is not None):
            found.clashes.append((read[0].column, title.column))
        found.unread.append(title.column)
    found.clashes += [(wholes[0].column, title.column) for title in wholes[1:]]
    found.segments, found.whole = segments, next(iter(wholes), None)
    found.stated = {title.column: title.unit for title in read}
    found.panels = between(segments)
    if not any(found.panels) and len(panels) == len(segments) - 1:
        found.panels = [[panel] for panel in panels]
    _pair_units(found, [title.column for title in with_meaning("unit")])
    return found


def _pair_units(found: Lengths, units: list[Column]) -> None:
    """One unit column applies to all the lengths. Several are paired with them in order."""
    if len(units) in (1, len(found.columns)):
        found.units = dict(zip(found.columns, units * len(found.columns), strict=False))
    elif found.columns:
        found.clashes += [(units[0], unit) for unit in units[1:]]
    else:
        found.unread += units


class LengthReader:
    def __init__(self, lengths: Lengths, dot_is_decimal: bool, problems: Problems) -> None:
        self._lengths = lengths
        self._dot_is_decimal = dot_is_decimal
        self._problems = problems
        self.partial: list[int] = []
        """The rows that lack a segment, and so have no length."""

    def meters(self, row: int, cells: list[str]) -> float | None:
        lengths = self._lengths
        whole = self._read(row, cells, lengths.whole.column) if lengths.whole else None
        if not lengths.segments:
            return whole
        given = [*self._segments(row, cells)]
        panels = sum(any(values.is_given(cells[c.place]) for c in one) for one in lengths.panels)
        total = round(sum(filter(None, given)), 6)
        is_partial = None in given or len(given) <= panels
        if whole and total and lengths.whole:
            if abs(total - whole) > _ROUNDING_METERS and (total > whole or not is_partial):
                hint = "correct one; if it is a segment too, number them all: Length 1, Length 2"
                problem = f"it gives {whole:g} m, and the segments add up to {total:g} m"
                self._problems.add(Cell("", row, lengths.whole.column), problem, hint)
        elif total and is_partial:
            self.partial.append(row)
            return None
        longest = max(whole or 0, total)
        return (int(longest) if longest == int(longest) else longest) or None

    def _segments(self, row: int, cells: list[str]) -> Iterator[float | None]:
        """Yields each segment's length, or None for one that exists but is not yet measured."""
        for column in (title.column for title in self._lengths.segments):
            text = cells[column.place].lower()
            if text in values.NOT_YET_KNOWN:
                yield None
            elif values.is_given(text) and not re.fullmatch(r"0(?:[.,]0*)? ?[a-z]*", text):
                yield self._read(row, cells, column)

    def _read(self, row: int, cells: list[str], column: Column) -> float | None:
        text, stated, own = cells[column.place], self._lengths.stated, self._lengths.units
        if not values.is_given(text):
            return None
        unit = cells[own[column].place] if column in own else ""
        unit = unit if values.is_given(unit) else stated[column]
        try:
            if not unit and text[-1].isdigit() and any(map(_is_not_meters, stated.values())):
                problem = f"{quoted(text)} has no unit, and other columns are not in metres"
                raise Unreadable(problem, "give its unit in its title")
            return values.meters(text, unit, self._dot_is_decimal)
        except Unreadable as error:
            self._problems.add(Cell(text, row, column), *error.args)
            return None


def _is_not_meters(unit: str) -> bool:
    return values.LENGTH_UNITS.get(unit, 1) != 1
