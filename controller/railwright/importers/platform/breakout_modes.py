"""Makes an hwsku's ports from `hwsku.json` and `platform.json`, as SONiC's portconfig.py does."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from railwright.api.errors import FieldError
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.configdb.config import items_of
from railwright.importers.platform.hwsku_rows import PORTS, Row, text_of

HWSKU, PLATFORM = "hwsku.json", "platform.json"
_MODE = "default_brkout_mode"
_SETTINGS = ("fec", "autoneg", "role")
_SPEED = "[0-9]{1,6}G?"
# SONiC ignores everything after the lane count, such as the 40G in `1x100G(4)[40G]`.
_GROUP = re.compile(
    rf"([1-9][0-9]?)X({_SPEED})(?:\[((?:{_SPEED},)*(?:{_SPEED})?)\])?(?:\(([0-9]+)\)(?:\[.*\])?)?"
)
_RS_FROM_MEGABITS_A_LANE = 50_000

_Interfaces = dict[str, dict[str, Any]]


class _Group(NamedTuple):
    """A group of identical ports: one side of the `+` in `1x100G(4)+2x50G[25G](4)`."""

    ports: int
    lanes: int
    """The total for the group."""
    default: int
    speeds: frozenset[int]


def breakout_rows(folder: Path, errors: list[FieldError]) -> list[Row] | None:
    """Returns a row for each port, or None if SONiC would read `port_config.ini` instead."""
    if not (folder / HWSKU).is_file():
        return None
    path = next((p for p in (folder.parent / PLATFORM, folder / PLATFORM) if p.is_file()), None)
    cages = _interfaces(path) if path else {}
    if not cages:
        if (folder / PORTS).is_file():
            return None
        problem = f"{folder / HWSKU} needs the lanes of the interfaces in {PLATFORM}"
        raise UserError(f"{problem}; copy the switch's to {path or folder.parent / PLATFORM}")
    chosen = _interfaces(folder / HWSKU)
    rows: list[Row] = []
    for name in (name for name in cages if name in chosen):
        place = Row(folder / HWSKU, 0, {}, ("interfaces", name))
        try:
            ports = [*_ports(name, _text(chosen[name].get(_MODE)), cages[name])]
        except ValueError as error:
            other = f", or remove {HWSKU} to read {PORTS}" * (folder / PORTS).is_file()
            errors.append(place.error(_MODE, str(error), f"correct one of the two files{other}"))
            continue
        # A setting on any port of a cage applies to all its ports.
        entries = (chosen.get(port["name"], {}) for port in ports)
        settings = {key: _text(e[key]) for e in entries for key in _SETTINGS if key in e}
        rows += (Row(place.path, 0, port | settings, place.within) for port in ports)
    if not rows and not errors:
        problem = f"{folder / HWSKU} names none of the interfaces in {path}"
        raise UserError(f"{problem}; copy both from the same switch")
    return rows


def _interfaces(path: Path) -> _Interfaces:
    try:
        content = json.loads(text_of(path), parse_int=str)
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not JSON: {error}; correct it") from None
    found = (content.get("interfaces") or {}) if isinstance(content, dict) else None
    if not isinstance(found, dict) or not all(isinstance(each, dict) for each in found.values()):
        raise UserError(f"{path}: interfaces is not an object for each port; correct it")
    return {name.strip(): entry for name, entry in found.items()}


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value or "").strip()


def _megabits(speed: str) -> int:
    return int(speed.replace("G", "000"))


def _groups(mode: str, lanes: int) -> list[_Group]:
    """Parses a breakout mode, or returns an empty list if it is invalid."""
    groups = []
    for part in "".join(mode.upper().split()).split("+"):
        if not (found := _GROUP.fullmatch(part)):
            return []
        speeds = [*map(_megabits, (found[2], *items_of(found[3])))]
        groups.append(_Group(int(found[1]), int(found[4] or lanes), speeds[0], frozenset(speeds)))
    return groups


def _ports(name: str, mode: str, cage: dict[str, Any]) -> Iterator[dict[str, str]]:
    """Yields a cage's ports, numbered by their first lane's offset. Raises ValueError."""
    lanes, indexes = items_of(_text(cage.get("lanes"))), items_of(_text(cage.get("index")))
    groups = _groups(mode, len(lanes))
    if not (base := re.fullmatch("Ethernet([0-9]{1,7})", name)):
        raise ValueError("it is for a port whose name is not like Ethernet0")
    if not groups:
        raise ValueError(f"{mode!r} is not a mode like 2x200G[100G] or 1x100G(4)+2x50G(4)")
    if sum(g.lanes for g in groups) > len(lanes) or any(g.lanes < g.ports for g in groups):
        raise ValueError(f"{mode} does not fit the {len(lanes)} lanes that {PLATFORM} gives")
    shapes = [(g.lanes // g.ports, g.default) for g in groups for _ in range(g.ports)]
    aliases, first = _aliases(mode, groups, cage, len(lanes)), 0
    for number, (width, speed) in enumerate(shapes):
        port = {
            "name": f"Ethernet{int(base[1]) + first}",
            "lanes": ",".join(lanes[first : first + width]),
            "speed": str(speed),
            "index": "".join(indexes[: first + 1][-1:]),
            "alias": "".join(aliases[first if "alias_at_lanes" in cage else number :][:1]),
            "fec": "rs" * (speed // width >= _RS_FROM_MEGABITS_A_LANE),
            "subport": str(number + 1) * (len(shapes) > 1),
        }
        yield {column: value for column, value in port.items() if value}
        first += width


def _aliases(mode: str, groups: list[_Group], cage: dict[str, Any], lanes: int) -> list[str]:
    """Returns an alias for each port or, in older images, for each lane."""
    if "alias_at_lanes" in cage:
        return items_of(_text(cage["alias_at_lanes"]))

    def any_default(groups: list[_Group]) -> list[_Group]:
        return [group._replace(default=0) for group in groups]

    offered = found if isinstance(found := cage.get("breakout_modes"), dict) else {}
    for other, aliases in offered.items():
        if any_default(_groups(other, lanes)) == any_default(groups):
            return items_of(_text(aliases))
    raise ValueError(f"{mode} is not among the modes in {PLATFORM} ({listed(offered, 16)})")
