"""Classifies devices as switches, hosts or external, and infers each switch's tier."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable

from railwright.importers.cabling import values
from railwright.importers.cabling.cables import Cable, Device, parsed
from railwright.importers.cabling.problems import Cell, Problems, quoted


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z])({pattern})(?![a-z])", re.IGNORECASE)


_TIERS = {
    "SuperSpine": _words("super.?spine|core"),
    "Border": _words("border"),
    "Spine": _words("spine"),
    "Leaf": _words("leaf|tor"),
}
_ROLES = _TIERS | {
    "Switch": _words("switch|sw"),
    "External": _words("external|storage|router|firewall"),
    "Host": _words("host|node|server|gpu|compute|worker|dgx|hgx"),
}
_KINDS = {"Switch": "a switch", "Host": "a host", "External": "external"}
_SWITCH_PORT = re.compile(r"(ethernet ?|etp|swp|[a-z]+gige)[0-9]|eth? ?[0-9]+/", re.IGNORECASE)
_NUMBER = re.compile(r"(port|p)? ?[0-9/.:]*", re.IGNORECASE)
_PLAIN_HOST = re.compile(f"({_ROLES['Host'].pattern}[-_ ]?)+[0-9]+", re.IGNORECASE)
MANAGEMENT_PORTS = {"eth0", "mgmt", "mgmt0", "management", "management1", "console"}
_SPELL = "spell them alike if they are one device, or else rename one"
_OUT_OF_BAND = _words("oob|mgmt|management")


def identify(devices: Iterable[Device], problems: Problems) -> None:
    """Sets each device's kind and name. Both stay empty if the sheet is ambiguous."""
    names: dict[str, Device] = {}
    for device in devices:
        kinds = _kinds(device, _stated_role(device, problems))
        kind = min(kinds)
        if len(kinds) > 1:
            could_be = " or ".join(words for kind, words in _KINDS.items() if kind in kinds)
            problem = f"{quoted(device.cell.text)} could be {could_be}"
            problems.add(device.cell, problem, problems.terms.give_role)
        elif kind == "External":
            device.kind, device.name = kind, device.cell.text
        elif name := parsed(device.cell, values.name, problems):
            device.kind, device.name = kind, name
            if (other := names.setdefault(name, device)) is not device:
                both = f"it and {problems.where(other.cell.row)}'s {quoted(other.cell.text)}"
                problems.add(device.cell, f"{both} would both be named {name}", _SPELL)
    for name, device in names.items():
        short = names.get(name.partition(".")[0], device)
        if short is not device and not _role_cells(device):
            there = problems.where(short.cell.row)
            problem = f"it could be {there}'s {quoted(short.cell.text)} with a domain"
            problems.add(device.cell, problem, _SPELL)


def _stated_role(device: Device, problems: Problems) -> str:
    """Returns the role given by a role column, or by the title of the device's column."""
    roles: dict[str, Cell] = {}
    for cell in _role_cells(device) or device.attributes["column"].values():
        if role := _role_in(cell.text):
            roles.setdefault(role, cell)
    if roles.keys() & _TIERS.keys():
        roles.pop("Switch", None)
    first = next(iter(roles), "")
    for role in [*roles][1:]:
        problem = f"{quoted(device.cell.text)} is a {role} here, and a {first} in"
        problems.add(roles[role], f"{problem} {problems.where(roles[first].row)}", "correct one")
    return first


def _role_cells(device: Device) -> list[Cell]:
    cells = (cell for fact in ("role", "type") for cell in device.attributes[fact].values())
    return [cell for cell in cells if _role_in(cell.text)]


def _role_in(text: str) -> str:
    return next((role for role, words in _ROLES.items() if words.search(text)), "")


def _kind_of(role: str) -> str:
    return "Switch" if role in _TIERS else role


def _kinds(device: Device, role: str) -> set[str]:
    """Returns the kinds that a device could be. Only a role column resolves conflicting clues."""
    name, ports = device.cell.text, {end.label.text.lower() for end in device.ends}
    if _role_cells(device) or role == "External":
        return {_kind_of(role)}
    by_name = {_kind_of(role) for role, words in _ROLES.items() if words.search(name)}
    by_port = {"Switch", "Host"}
    if any(map(_SWITCH_PORT.match, ports)):
        by_port = {"Host" if _PLAIN_HOST.fullmatch(name) else "Switch"}
    elif not all(map(_NUMBER.fullmatch, ports)):
        by_port = {"Host"}
    if role:
        # Titles may be loose: `Remote host` above a spine, or `To switch` above a host.
        kind = _kind_of(role)
        is_contradicted = by_port == {"Switch"} if kind == "Host" else ports <= MANAGEMENT_PORTS
        if not is_contradicted or kind in by_name:
            return {kind}
        return by_port if by_name == by_port else {"Switch", "Host"}
    if "External" in by_name and "Switch" not in by_name:
        return by_name
    by_name.discard("External")
    if not by_name:
        return by_port if any(ports) else {"Host"}
    return by_name & by_port or by_name | by_port


def is_management_switch(device: Device) -> bool:
    """Decides by the device's role, or by its name if it has no role."""
    names = _role_cells(device) or [device.cell]
    return device.kind == "Switch" and any(_OUT_OF_BAND.search(cell.text) for cell in names)


def check_has_switch(cable: Cable, problems: Problems) -> bool:
    kinds = {end.device.kind for end in cable.ends}
    if kinds.isdisjoint({"Switch", ""}):
        names = " nor ".join(quoted(end.device.cell.text) for end in cable.ends)
        hint = f"remove the cable, or correct the port, or {problems.terms.give_role}"
        problems.of_row(cable.row, f"neither {names} seems to be a switch", hint)
    return "Switch" in kinds and "" not in kinds


def tiers(cables: Iterable[Cable], problems: Problems) -> dict[Device, tuple[str, bool]]:
    """Returns each switch's role, and whether that is a guess."""
    peers: dict[Device, dict[Device, None]] = defaultdict(dict)
    for one, other in (cable.ends for cable in cables):
        for near, far in ((one.device, other.device), (other.device, one.device)):
            if near.kind == "Switch":
                peers[near][far] = None
    found: dict[Device, tuple[str, bool]] = {}
    for switch, linked in peers.items():
        if (role := _stated_role(switch, problems)) in _TIERS:
            found[switch] = role, False
        elif any(far.kind == "Host" for far in linked):
            found[switch] = "Leaf", _role_in(switch.name) in _TIERS.keys() - {"Leaf"}
        elif (role := _role_in(switch.name)) in _TIERS:
            found[switch] = role, True
        elif switch.attributes["site"] and any(_is_elsewhere(far, switch) for far in linked):
            found[switch] = "Border", True

    def spread(sources: Iterable[Device]) -> None:
        queue = deque(sources)
        while queue:
            near = queue.popleft()
            for far in (far for far in peers[near] if far.kind == "Switch" and far not in found):
                has_storage = any(device.kind == "External" for device in peers[far])
                beyond_spine = "Leaf" if has_storage else "SuperSpine"
                found[far] = beyond_spine if found[near][0] == "Spine" else "Spine", True
                queue.append(far)

    spread([switch for switch, (role, _) in found.items() if role == "Leaf"])
    for switch in peers:
        if switch not in found:
            found[switch] = "Leaf", True
            spread([switch])
    return found


def _is_elsewhere(far: Device, near: Device) -> bool:
    sites = far.attributes["site"].keys()
    return far.kind == "Switch" and bool(sites) and sites != near.attributes["site"].keys()
