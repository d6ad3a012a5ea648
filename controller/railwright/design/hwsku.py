"""Makes a Platform from one of SONiC's hwsku folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from railwright.api.base import API_VERSION
from railwright.api.faults import Fault, InvalidInput, UserError, listed
from railwright.api.limits import SWITCH_BYTES, read_file
from railwright.api.parse import parse
from railwright.configdb.config import natural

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
    folders = _asic_folders(folder)
    faults: list[Fault] = []
    asic_of = {each / _PORTS: asic for asic, each in enumerate(folders)}
    all_rows = [row for path in asic_of for row in _rows(path, _PORT_COLUMNS, 2, faults)]
    is_voq = any("num_voq" in row.cells for row in all_rows)
    port_rows = [row for row in all_rows if row.cells.get("role", "Ext") == "Ext"]
    inner_rows = [row for row in all_rows if is_voq and row.cells.get("role") in ("Inb", "Rec")]
    if len(folders) > 1 and not faults and (empty := asic_of.keys() - {r.path for r in all_rows}):
        raise UserError(f"{min(empty)} has no ports; copy the whole hwsku folder")
    lookups = [_lookup_rows(each / _LOOKUP, faults) for each in folders]
    lookup_rows = lookups[0]
    named = folder.resolve().parent if folder.resolve().name.isdecimal() else folder.resolve()
    ports = [_port(row, asic_of[row.path], faults) for row in port_rows]
    inner = [_port(row, asic_of[row.path], faults) for row in inner_rows]
    spec = {
        "hwsku": named.name,
        **({"platform": named.parent.name} if re.match("(x86_64|arm)", named.parent.name) else {}),
        **({"voq": True} if is_voq else {}),
        "ruleBudget": 1000,
        "buffers": {"headroom": [_headroom(row, faults) for row in lookup_rows]},
        "ports": ports,
        **({"innerPorts": inner} if inner else {}),
    }
    name = re.sub("[^a-z0-9]+", "-", named.name.lower()).strip("-") or "imported"
    platform = {
        "apiVersion": API_VERSION,
        "kind": "Platform",
        "metadata": {"name": name},
        "spec": spec,
    }
    for fault in [] if faults else parse(platform)[1]:
        lists = {"headroom": lookup_rows, "innerPorts": inner_rows}
        rows = next((lists[step] for step in fault.path if step in lists), port_rows)
        row = next((rows[step] for step in fault.path if isinstance(step, int)), None)
        file, line = (row.path, row.line) if row else (folders[0] / _PORTS, 0)
        faults.append(replace(fault, ref=None, path=fault.path[-1:], file=str(file), line=line))
    if faults:
        raise InvalidInput(faults)
    unknown = [*_unknown(spec, ports, bool(lookup_rows))]
    if any([row.cells for row in rows] != [row.cells for row in lookup_rows] for rows in lookups):
        unknown.append(f"buffers.headroom: the ASICs' {_LOOKUP} files differ; these are ASIC 0's")
    return Imported(platform, unknown)


def _asic_folders(folder: Path) -> list[Path]:
    """A multi-ASIC hwsku has a numbered folder for each ASIC."""
    inner = sorted((path.parent.name for path in folder.glob(f"*/{_PORTS}")), key=natural)
    if numbered := [name for name in inner if name.isdecimal()]:
        if absent := [n for n in range(len(numbered)) if str(n) not in numbered]:
            raise UserError(
                f"{folder / str(absent[0])} has no {_PORTS}; copy the whole hwsku folder"
            )
        return [folder / name for name in numbered]
    if not (folder / _PORTS).is_file():
        remedy = f"give one of its folders: {listed(inner)}" if inner else "give an hwsku folder"
        raise UserError(f"{folder} has no {_PORTS}; {remedy}")
    return [folder]


def _lookup_rows(path: Path, faults: list[Fault]) -> list[_Row]:
    rows = _rows(path, _LOOKUP_COLUMNS, 5, faults) if path.exists() else ()
    return [row for row in rows if row.cells["cable"] != "0m"]  # Not lossless.


def _rows(path: Path, columns: tuple[str, ...], needed: int, faults: list[Fault]) -> Iterator[_Row]:
    """A comment that has the first `needed` columns' names, in any order, names them all."""
    try:
        lines = read_file(path, SWITCH_BYTES).decode("utf-8-sig").splitlines()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; copy the hwsku folder again") from None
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


def _port(row: _Row, asic: int, faults: list[Fault]) -> dict[str, Any]:
    cells = row.cells
    port: dict[str, Any] = {
        "name": cells["name"],
        "lanes": [_number(row, "lanes", faults, lane) for lane in cells["lanes"].split(",")],
    }
    port |= {"alias": cells["alias"]} if "alias" in cells else {}
    port |= {"index": _number(row, "index", faults)} if "index" in cells else {}
    port |= _speed(row, faults) if "speed" in cells else {}
    port |= {"fec": cells["fec"].lower()} if "fec" in cells else {}
    port |= {"asic": asic} if asic else {}
    cores = {"core_id": "core", "core_port_id": "corePort"}
    return port | {field: _number(row, c, faults) for c, field in cores.items() if c in cells}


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
    if any(port["name"].startswith("Ethernet-IB") for port in spec.get("innerPorts", ())):
        yield "mostLineCards: the slots of the largest chassis; without it, there is only slot 1"
    yield "buffers.pools and the three shares: the switch's own are used, so render with --current"
    yield "buffers.formula and mapsPfcToGroups: set both for NVIDIA Spectrum"
    yield "ruleBudget: 1000 is SONiC's design target; see `crm show resources acl` on the switch"
    yield "knownToUpdaterSince: without it, buffer and watchdog edits are taken to need a reload"
