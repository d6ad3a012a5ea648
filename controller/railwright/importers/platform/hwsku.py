"""Makes a Platform from one of SONiC's hwsku folders."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from railwright.api.errors import FieldError, InvalidInput
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.configdb.config import items_of, natural
from railwright.importers.platform.breakout_modes import HWSKU, breakout_rows
from railwright.importers.platform.hwsku_rows import LOOKUP, PORTS, Row, lookup_rows, port_rows
from railwright.manifests.draft import Draft
from railwright.manifests.parse import parse

FEC_MODES = ("rs", "fc", "none")
_NOT_HELD = ("autoneg", "subport", "mtu")
_LEAST_STATIC_THRESHOLD = 1024
"""With a static pool, the threshold column is in bytes and not an exponent."""


@dataclass(frozen=True)
class Imported:
    platform: dict[str, Any]
    unknown: list[str]
    """What the folder lacks or a Platform cannot hold, each with what is used instead."""


def import_platform(folder: Path) -> Imported:
    """Drafts a Platform. Raises InvalidInput, listing every unreadable row."""
    # Many hwskus are symlinks to another's folder, and take the link's name.
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    folders = _asic_folders(folder)
    errors: list[FieldError] = []
    from_json = breakout_rows(folder, errors) if folders == [folder] else None
    by_asic = [port_rows(each, errors) for each in folders] if from_json is None else [from_json]
    if len(folders) > 1 and not errors and [] in by_asic:
        empty = folders[by_asic.index([])] / PORTS
        raise UserError(f"{empty} has no ports; copy the whole hwsku folder")
    asic_of = {row.path: asic for asic, rows in enumerate(by_asic) for row in rows}
    all_rows = [row for rows in by_asic for row in rows]
    is_voq = any("num_voq" in row.cells for row in all_rows)
    front_rows = [row for row in all_rows if row.cells.get("role", "Ext") == "Ext"]
    inner_rows = [row for row in all_rows if is_voq and row.cells.get("role") in ("Inb", "Rec")]
    lookups = [lookup_rows(each, errors) for each in folders]
    headroom_rows = [row for row in lookups[0] if _speed(row, errors)]
    named = folder.parent if folder.name.isdecimal() else folder
    ports = [_port(row, asic_of[row.path], errors) for row in front_rows]
    inner = [_port(row, asic_of[row.path], errors) for row in inner_rows]
    headroom = [_headroom(row, errors) for row in headroom_rows]
    spec = {
        "hwsku": named.name,
        **({"platform": named.parent.name} if re.match("(x86_64|arm)", named.parent.name) else {}),
        **({"voq": True} if is_voq else {}),
        "ruleBudget": 1000,
        "buffers": {"headroom": headroom},
        "ports": ports,
        **({"innerPorts": inner} if inner else {}),
    }
    name = re.sub("[^a-z0-9]+", "-", named.name.lower()).strip("-") or "imported"
    platform = Draft("Platform", name, spec).resource
    whole_file = Row(folders[0] / (PORTS if from_json is None else HWSKU), 0, {})
    if not ports and not errors:
        errors.append(whole_file.error("ports", "none is on the front panel", "add a row for each"))
    for error in [] if errors else parse(platform)[1]:
        lists = {"headroom": headroom_rows, "innerPorts": inner_rows}
        rows = next((lists[step] for step in error.path if step in lists), front_rows)
        row = next((rows[step] for step in error.path if isinstance(step, int)), whole_file)
        errors.append(row.error(str(error.path[-1]), error.problem, error.hint))
    if errors:
        raise InvalidInput(errors)
    unknown = [*_unknown(spec, ports, bool(headroom)), *_left_out(front_rows, lookups[0])]
    if from_json and (folder / PORTS).is_file():
        unknown.append(f"ports: these are from {HWSKU}, which SONiC prefers to {PORTS}")
    if any([row.cells for row in rows] != [row.cells for row in lookups[0]] for rows in lookups):
        unknown.append(f"buffers.headroom: the ASICs' {LOOKUP} files differ; these are ASIC 0's")
    return Imported(platform, unknown)


def _asic_folders(folder: Path) -> list[Path]:
    """A multi-ASIC hwsku has a numbered folder for each ASIC."""
    found = {path.parent.name for name in (PORTS, HWSKU) for path in folder.glob(f"*/{name}")}
    inner = sorted(found, key=natural)
    if numbered := [name for name in inner if name.isdecimal()]:
        if absent := [n for n in range(len(numbered)) if str(n) not in numbered]:
            missing = folder / str(absent[0])
            raise UserError(f"{missing} has no {PORTS}; copy the whole hwsku folder")
        return [folder / name for name in numbered]
    if not (folder / PORTS).is_file() and not (folder / HWSKU).is_file():
        hint = f"give one of its folders: {listed(inner)}" if inner else "give an hwsku folder"
        raise UserError(f"{folder} has no {PORTS} or {HWSKU}; {hint}")
    return [folder]


def _speed(row: Row, errors: list[FieldError]) -> dict[str, int]:
    """Parses a speed in whole Gb/s. A management port's 100M or 2.5G is left unknown."""
    gbps, rest = divmod(row.number("speed", errors), 1000)
    return {"speedGbps": gbps} if gbps and not rest else {}


def _port(row: Row, asic: int, errors: list[FieldError]) -> dict[str, Any]:
    cells = row.cells
    port: dict[str, Any] = {
        "name": cells["name"],
        "lanes": [row.number("lanes", errors, lane) for lane in items_of(cells["lanes"])],
    }
    port |= {"alias": cells["alias"]} if "alias" in cells else {}
    if "index" in cells:  # Some files repeat it for each lane.
        port["index"] = row.number("index", errors, cells["index"].partition(",")[0])
    port |= _speed(row, errors) if "speed" in cells else {}
    port |= {"fec": fec} if (fec := cells.get("fec", "").lower()) in FEC_MODES else {}
    port |= {"asic": asic} if asic else {}
    cores = {"core_id": "core", "core_port_id": "corePort"}
    return port | {field: row.number(c, errors) for c, field in cores.items() if c in cells}


def _headroom(row: Row, errors: list[FieldError]) -> dict[str, int]:
    meters = row.number("cable", errors, row.cells["cable"].lower().removesuffix("m"))
    fields = {"size": "size", "xon": "xon", "xoff": "xoff", "xon_offset": "xonOffset"}
    fields |= {} if _is_static(row) else {"threshold": "alphaLog2"}
    sizes = {field: row.number(c, errors) for c, field in fields.items() if c in row.cells}
    return {**_speed(row, errors), "cableMeters": meters, **sizes}


def _is_static(row: Row) -> bool:
    return "threshold" in row.cells and row.number("threshold", []) >= _LEAST_STATIC_THRESHOLD


def _left_out(ports: list[Row], lookup: list[Row]) -> Iterator[str]:
    modes = {row.cells["fec"].lower() for row in ports if "fec" in row.cells}
    if odd := sorted(modes - {*FEC_MODES}):
        shown = listed(map(ascii, odd))
        yield f"ports[].fec: {shown} is left out, as it is none of {', '.join(FEC_MODES)}"
    if others := [column for column in _NOT_HELD if any(column in row.cells for row in ports)]:
        problem = f"a Platform holds no {listed(others)}"
        yield f"ports: {problem}, so only a render with --current keeps the switch's"
    if slow := dict.fromkeys(row.cells["speed"] for row in lookup if not _speed(row, [])):
        yield f"buffers.headroom: the rows for {listed(slow)} Mb/s are left out, as not whole Gb/s"
    if any(map(_is_static, lookup)):
        problem = "the vendor's thresholds are static, and qos: Managed writes dynamic ones"
        yield f"buffers.headroom[].alphaLog2: {problem}; use qos: Adopt"


def _unknown(spec: dict[str, Any], ports: list[dict[str, Any]], has_rows: bool) -> Iterator[str]:
    if any("speedGbps" not in port for port in ports):
        yield "ports[].speedGbps: give it here, or on each port of a Switch"
    if not has_rows:
        yield f"buffers.headroom: without {LOOKUP}, lossless classes need qos: Adopt"
    if "platform" not in spec:
        yield "platform: it is only copied into a configuration rendered from nothing"
    if any(port["name"].startswith("Ethernet-IB") for port in spec.get("innerPorts", ())):
        yield "mostLineCards: the slots of the largest chassis; without it, there is only slot 1"
    yield "buffers.pools and the three shares: the switch's own are used, so render with --current"
    yield "buffers.formula and mapsPfcToGroups: set both for NVIDIA Spectrum"
    yield "ruleBudget: 1000 is SONiC's design target; see `crm show resources acl` on the switch"
    yield "knownToUpdaterSince: without it, buffer and watchdog edits are taken to need a reload"
