"""Makes a Platform from one of SONiC's hwsku folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from railwright.api.base import API_VERSION
from railwright.api.faults import Fault, InvalidInput, UserError, listed
from railwright.api.parse import parse

_PORTS, _LOOKUP = "port_config.ini", "pg_profile_lookup.ini"
# What SONiC takes the columns to be in a file that does not name them.
_PORT_COLUMNS = ("name", "lanes", "alias", "index")
_LOOKUP_COLUMNS = ("speed", "cable", "size", "xon", "xoff", "threshold", "xon_offset")


@dataclass(frozen=True)
class Imported:
    platform: dict[str, Any]
    unknown: list[str]
    """The facts that the folder does not give, each with what stands in for it."""


@dataclass(frozen=True)
class _Row:
    path: Path
    line: int
    cells: dict[str, str]

    def fault(self, column: str, problem: str, remedy: str) -> Fault:
        return Fault(None, (column,), problem, remedy, file=str(self.path), line=self.line)


def import_platform(folder: Path) -> Imported:
    """Raises InvalidInput with every unreadable row."""
    if not (folder / _PORTS).is_file():
        inner = sorted(path.parent.name for path in folder.glob(f"*/{_PORTS}"))
        remedy = f"give one of its folders: {listed(inner)}" if inner else "give an hwsku folder"
        raise UserError(f"{folder} has no {_PORTS}; {remedy}")
    faults: list[Fault] = []
    port_rows = [
        row
        for row in _rows(folder / _PORTS, _PORT_COLUMNS, 2, faults)
        if row.cells.get("role", "Ext") == "Ext"  # The others are a chassis's inner ports.
    ]
    has_lookup = (folder / _LOOKUP).exists()
    lookup_rows = [*_rows(folder / _LOOKUP, _LOOKUP_COLUMNS, 5, faults)] if has_lookup else []
    lookup_rows = [row for row in lookup_rows if row.cells["cable"] != "0m"]  # Not lossless.
    # A multi-ASIC hwsku has a numbered folder for each ASIC.
    named = folder.resolve().parent if folder.resolve().name.isdecimal() else folder.resolve()
    ports = [_port(row, faults) for row in port_rows]
    spec = {
        "hwsku": named.name,
        **({"platform": named.parent.name} if re.match("(x86_64|arm)", named.parent.name) else {}),
        **({"voq": True} if any("num_voq" in row.cells for row in port_rows) else {}),
        "ruleBudget": 1000,
        "buffers": {"headroom": [_headroom(row, faults) for row in lookup_rows]},
        "ports": ports,
    }
    name = re.sub("[^a-z0-9]+", "-", named.name.lower()).strip("-") or "imported"
    platform = {
        "apiVersion": API_VERSION,
        "kind": "Platform",
        "metadata": {"name": name},
        "spec": spec,
    }
    for fault in [] if faults else parse(platform)[1]:
        rows = lookup_rows if "headroom" in fault.path else port_rows
        row = next((rows[step] for step in fault.path if isinstance(step, int)), None)
        file, line = (row.path, row.line) if row else (folder / _PORTS, 0)
        faults.append(replace(fault, ref=None, path=fault.path[-1:], file=str(file), line=line))
    if faults:
        raise InvalidInput(faults)
    return Imported(platform, [*_unknown(spec, ports, bool(lookup_rows))])


def _rows(path: Path, columns: tuple[str, ...], needed: int, faults: list[Fault]) -> Iterator[_Row]:
    """A comment that has the first `needed` columns' names, in any order, names them all."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8; save it as UTF-8") from None
    required, named = set(columns[:needed]), False
    for number, line in enumerate(lines, 1):
        content, _, comment = line.partition("#")
        cells = content.split()
        if required <= set(header := tuple(map(str.lower, cells or comment.lstrip("#").split()))):
            columns, named = header, True
        elif cells:
            row = _Row(path, number, dict(zip(columns, cells, strict=False)))
            if required <= row.cells.keys() and (len(cells) <= len(columns) or not named):
                yield row
            else:
                problem = f"has {len(cells)} values for the columns {' '.join(columns)}"
                faults.append(row.fault("row", problem, "give one for each, with no space inside"))


def _number(row: _Row, column: str, faults: list[Fault], text: str | None = None) -> int:
    text = row.cells[column] if text is None else text
    if re.fullmatch("-?[0-9]{1,18}", text):
        return int(text)
    faults.append(row.fault(column, f"{row.cells[column]!r} is not a whole number", "correct it"))
    return 0


def _speed(row: _Row, faults: list[Fault]) -> dict[str, int]:
    """A management port's 2.5G is no speed for a fabric, and is left unknown."""
    gbps, rest = divmod(_number(row, "speed", faults), 1000)
    return {} if rest else {"speedGbps": gbps}


def _port(row: _Row, faults: list[Fault]) -> dict[str, Any]:
    cells = row.cells
    port: dict[str, Any] = {
        "name": cells["name"],
        "lanes": [_number(row, "lanes", faults, lane) for lane in cells["lanes"].split(",")],
    }
    port |= {"alias": cells["alias"]} if "alias" in cells else {}
    port |= {"index": _number(row, "index", faults)} if "index" in cells else {}
    port |= _speed(row, faults) if "speed" in cells else {}
    return port | ({"fec": cells["fec"].lower()} if "fec" in cells else {})


def _headroom(row: _Row, faults: list[Fault]) -> dict[str, int]:
    meters = _number(row, "cable", faults, row.cells["cable"].lower().removesuffix("m"))
    fields = {"size": "size", "xon": "xon", "xoff": "xoff"}
    fields |= {"xon_offset": "xonOffset", "threshold": "alphaLog2"}
    sizes = {
        field: _number(row, column, faults)
        for column, field in fields.items()
        if column in row.cells
    }
    return {**_speed(row, faults), "cableMeters": meters, **sizes}


def _unknown(spec: dict[str, Any], ports: list[dict[str, Any]], has_rows: bool) -> Iterator[str]:
    if any("speedGbps" not in port for port in ports):
        yield "ports[].speedGbps: give it here, or on each port of a Switch"
    if not has_rows:
        yield f"buffers.headroom: without {_LOOKUP}, lossless classes need qos: Adopt"
    if "platform" not in spec:
        yield "platform: it is only copied into a configuration rendered from nothing"
    yield "buffers.pools and the three shares: the switch's own are used, so render with --current"
    yield "buffers.formula and mapsPfcToGroups: set both for NVIDIA Spectrum"
    yield "ruleBudget: 1000 is SONiC's design target; see `crm show resources acl` on the switch"
    yield "knownToUpdaterSince: without it, buffer and watchdog edits are taken to need a reload"
