"""Parses each row as a cable, before the devices are classified."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from railwright.importers.cabling import values
from railwright.importers.cabling.columns import EndColumns
from railwright.importers.cabling.lengths import LengthReader
from railwright.importers.cabling.problems import Cell, Column, Problems, Unreadable, quoted
from railwright.importers.cabling.ptm import EdgeTable
from railwright.importers.cabling.table import Table
from railwright.importers.cells import unguarded

_T = TypeVar("_T")
_NO_DEVICE = values.NOTHING | {"spare", "unused", "empty", "free", "reserved"}
_FACTS = ("role", "type", "hwsku", "breakout", "site", "chassis", "management")
ATTACHMENT = {"portChannel": values.port_channel, "interface": values.interface}
_DEVICE_AND_PORT = re.compile(r"([^\s:]+)[\s:]+(.+)")
_NOT_DATA = re.compile("power|console", re.IGNORECASE)
_PATCH_PANEL = re.compile("(front|rear) ?port", re.IGNORECASE)


@dataclass(eq=False)
class Device:
    cell: Cell
    """The cell that first names it."""
    attributes: dict[str, dict[str, Cell]] = field(default_factory=lambda: defaultdict(dict))
    """For each attribute, every value that a row gives it, keyed in lower case."""
    ends: list["End"] = field(default_factory=list)
    kind: str = ""
    """`Switch`, `Host` or `External`."""
    name: str = ""

    def record(self, fact: str, cell: Cell) -> None:
        if cell.text:
            self.attributes[fact].setdefault(cell.text.lower(), cell)


@dataclass(slots=True, eq=False)
class End:
    device: Device
    label: Cell
    """The port as written."""
    alias: Cell | None
    addresses: Cell | None
    attachment: dict[str, Cell]
    """Its `portChannel` and `interface`, where they are given."""
    speed: int | None = None
    port: str = ""
    """The port's name in the resources, once that is known."""
    switch: str = ""


@dataclass(slots=True, eq=False)
class Cable:
    row: int
    ends: tuple[End, End]
    facts: dict[str, object]
    """Its length, speed, rail and so on, where they are given."""
    of_switch: dict[str, Cell]


class CableReader:
    def __init__(self, table: Table | EdgeTable, problems: Problems) -> None:
        self.devices: dict[str, Device] = {}
        self.table = table
        self._header = table.header
        self._problems = problems
        self._lengths = LengthReader(table.header.lengths, table.dot_is_decimal, problems)

    def cables(self) -> Iterator[Cable]:
        for row, cells in self.table.rows():
            if named := self._two_ends(row, cells):
                facts = self._facts(row, cells)
                one, other = (self._end(row, cells, columns) for columns in named)
                speed = facts.get("speed")
                one.speed = other.speed = speed if isinstance(speed, int) else None
                loose = {f: _cell(row, cells, c) for f, c in self._header.of_switch.items()}
                yield Cable(row, (one, other), facts, {f: c for f, c in loose.items() if c.text})
        if self._lengths.partial:
            self.table.skipped["lengths that lack a segment"] = self._lengths.partial

    def _two_ends(self, row: int, cells: list[str]) -> list[EndColumns]:
        def text(end: EndColumns, what: str) -> str:
            return _cell(row, cells, end.columns.get(what)).text

        def is_named(end: EndColumns) -> bool:
            device = cells[end.columns["device"].place]
            return bool(device) and (device.lower() not in _NO_DEVICE or bool(text(end, "role")))

        ends = self._header.ends
        named = [*filter(is_named, ends)]
        types = " ".join(text(end, "type") for end in named if "type" in end.columns)
        if _NOT_DATA.search(types):
            self.table.skipped["power or console cables"].append(row)
        elif _PATCH_PANEL.search(types):
            hint = "give the devices at the ends of the whole path, in one row"
            self._problems.of_row(row, "it ends at a patch panel", hint)
        elif len(named) == 2:
            return named
        elif len(named) > 2:
            columns = " and ".join(str(end.columns["device"]) for end in named)
            self._problems.of_row(row, f"{columns} each name a device", "leave two")
        elif orphans := [end for end in ends if end not in named and text(end, "port")]:
            cell = Cell("", row, orphans[0].columns["device"])
            hint = "fill it in: a merged cell is saved in its first row only"
            self._problems.add(cell, "it names no device for the port", hint)
        elif not self._take_units(cells):
            self.table.skipped["no cable"].append(row)
        return []

    def _take_units(self, cells: list[str]) -> bool:
        """Takes units from a row under the header, and returns whether it was such a row."""
        column = self._header.of_cable.get("speed")
        unit = cells[column.place].lower().strip("()[]").removesuffix("/s") if column else ""
        if unit in values.SPEED_UNITS:
            self._header.speed_unit = unit
        return self._header.lengths.take_units(cells) or unit in values.SPEED_UNITS

    def _end(self, row: int, cells: list[str], end: EndColumns) -> End:
        columns = end.columns
        named = Cell(unguarded(cells[columns["device"].place]), row, columns["device"])
        ports = (_cell(row, cells, columns[c]) for c in ("port", "nic", "alias") if c in columns)
        label = next((cell for cell in ports if cell.text), None)
        if not self._header.has_ports and (both := _DEVICE_AND_PORT.fullmatch(named.text)):
            named, label = named._replace(text=both[1]), named._replace(text=both[2])
        label = label or Cell("", row, columns.get("port", columns["device"]))
        # External names keep their spelling, so two of them may differ only in case.
        is_external = _cell(row, cells, columns.get("role")).text.lower() == "external"
        for cell in (named, label):
            if re.match("#[a-zA-Z]", cell.text) and not is_external:
                problem = f"{quoted(cell.text)} is a formula's error, or is commented out"
                self._problems.add(cell, problem, "correct it, or remove the row")
        key = f"external {named.text}" if is_external else named.text.lower()
        device = self.devices.get(key) or self.devices.setdefault(key, Device(named))
        for fact in _FACTS:
            if (column := columns.get(fact)) and cells[column.place]:
                device.record(fact, _cell(row, cells, column))
        device.record("column", named._replace(text=end.kind))
        optional = (_cell(row, cells, columns.get(c)) for c in ("alias", "addresses"))
        alias, addresses = (cell if cell.text else None for cell in optional)
        given = ((name, _cell(row, cells, columns[name])) for name in ATTACHMENT if name in columns)
        found = End(device, label, alias, addresses, {name: c for name, c in given if c.text})
        device.ends.append(found)
        return found

    def _facts(self, row: int, cells: list[str]) -> dict[str, object]:
        columns = self._header.of_cable
        readers: dict[str, Callable[[str], object]] = {
            "speed": lambda text: values.gbps(text, self._header.speed_unit),
            "rail": lambda text: values.ordinal(text, 1023),
            "plane": lambda text: values.ordinal(text, 63),
            "lossy": values.is_yes,
            "unnumbered": values.is_yes,
            "domain": values.name,
            "fabric": values.name,
        }
        facts: dict[str, object] = {"length": self._lengths.meters(row, cells)}
        facts |= {
            fact: parsed(cell, reader, self._problems)
            for fact, reader in readers.items()
            if fact in columns and (cell := _cell(row, cells, columns[fact])).text
        }
        return {fact: value for fact, value in facts.items() if value is not None}


def parsed(cell: Cell, reader: Callable[[str], _T], problems: Problems) -> _T | None:
    try:
        return reader(cell.text)
    except Unreadable as error:
        problems.add(cell, *error.args)
        return None


def single_value(device: Device, fact: str, problems: Problems) -> Cell | None:
    """Returns a device's value for an attribute, and reports rows that disagree."""
    if not device.attributes[fact]:
        return None
    first, *others = device.attributes[fact].values()
    for other in others:
        problem = f"{quoted(device.cell.text)} has the {fact} {quoted(other.text)} here"
        there = f"{quoted(first.text)} in {problems.where(first.row)}"
        problems.add(other, f"{problem}, and {there}", "correct one")
    return first


def _cell(row: int, cells: list[str], column: Column | None) -> Cell:
    text = cells[column.place] if column else ""
    return Cell("" if text.lower() in values.NOTHING else unguarded(text), row, column)
