"""A platform with each of its ports split into several slower ones."""

import re
from collections import Counter
from string import ascii_lowercase

from railwright.api.platform import PlatformPort, PlatformSpec


def data_ports(platform: PlatformSpec) -> list[PlatformPort]:
    """Returns the ports of the commonest kind, which leaves out the few slow service ports."""
    kinds = Counter((port.speed_gbps, len(port.lanes)) for port in platform.ports)
    [(commonest, _)] = kinds.most_common(1)
    return [port for port in platform.ports if (port.speed_gbps, len(port.lanes)) == commonest]


def why_not_split(platform: PlatformSpec, ways: int) -> str:
    if ways == 1:
        return ""
    if platform.voq:
        return "its system ports are fixed at start-up"
    ports = data_ports(platform)
    lanes, speed = len(ports[0].lanes), ports[0].speed_gbps
    if lanes % ways or not speed or speed % ways:
        return f"its ports have {lanes} lanes at {speed or 'no default speed'}{'G' * bool(speed)}"
    added = {name for port in ports for name in _names(port, ways)[1:]}
    if taken := added.intersection(port.name for port in platform.ports):
        return f"its ports are not numbered by lane, so {min(taken)} would exist twice"
    return ""


def broken_out(platform: PlatformSpec, ways: int) -> PlatformSpec:
    """Splits each data port. With no headroom row for the new speed, the whole port's is used."""
    if ways == 1 or why_not_split(platform, ways):
        return platform
    whole = {port.name: port for port in data_ports(platform)}
    speed = next(iter(whole.values())).speed_gbps or 0
    ports, in_cage = [], Counter[int | None]()
    for port in platform.ports:
        if port.name not in whole:
            ports.append(port)
            continue
        width = len(port.lanes) // ways
        for part, name in enumerate(_names(port, ways)):
            fields = {
                "name": name,
                "lanes": port.lanes[part * width : (part + 1) * width],
                "alias": _alias(port, part, in_cage[port.index]),
                "speed_gbps": speed // ways,
            }
            ports.append(port.model_copy(update=fields))
            in_cage[port.index] += 1
    rows = platform.buffers.headroom
    if all(row.speed_gbps != speed // ways for row in rows):
        slower = {"speed_gbps": speed // ways}
        rows = rows + [row.model_copy(update=slower) for row in rows if row.speed_gbps == speed]
    buffers = platform.buffers.model_copy(update={"headroom": rows})
    return platform.model_copy(update={"ports": ports, "buffers": buffers})


def _names(port: PlatformPort, ways: int) -> list[str]:
    """Returns the names of a port's parts, which SONiC numbers by their first lane."""
    first, width = int(port.name.removeprefix("Ethernet")), len(port.lanes) // ways
    return [f"Ethernet{first + part * width}" for part in range(ways)]


def _alias(port: PlatformPort, part: int, place_in_cage: int) -> str | None:
    cage = re.fullmatch(r"(etp\d+)[a-z]?", port.alias or "")
    if cage and port.index is not None and place_in_cage < len(ascii_lowercase):
        return cage[1] + ascii_lowercase[place_in_cage]
    return port.alias and f"{port.alias}/{part + 1}"
