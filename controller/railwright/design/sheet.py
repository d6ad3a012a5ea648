"""Writes the cabling sheet: a row for each cable, with the installer's columns first."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TextIO, get_args

from railwright.api.layout import Role
from railwright.api.platform import PlatformPort, PlatformSpec
from railwright.api.switch import DEFAULT_CABLE_METERS, PLACEHOLDER
from railwright.configdb.config import natural
from railwright.design.media import medium_for
from railwright.importers.cells import guarded
from railwright.topology.breakout import broken_out

Json = dict[str, Any]


class _Facts(NamedTuple):
    """The attributes of a device, repeated on each of its rows."""

    role: str
    hwsku: str = ""
    breakout: str = ""
    site: str = ""
    chassis: str = ""
    management: str = ""


_HEADER = (
    "Fabric",
    *(f"{side} {what}" for side in "AB" for what in ("device", "port", "alias")),
    *("Speed (Gb/s)", "Length (m)", "Medium", "Plane", "Rail", "Domain", "Lossy"),
    *(f"{side} {what}" for side in "AB" for what in ("addresses", *_Facts._fields)),
)
_ATTACHMENT = {"portChannel": "port channel", "interface": "routed interface"}
_ATTACHMENT_HEADER = (
    *(f"{side} {title}" for side in "AB" for title in _ATTACHMENT.values()),
    "Unnumbered",
)


class _Switch(NamedTuple):
    name: str
    spec: Json
    facts: _Facts
    ports: dict[str, Json]
    hardware: Mapping[str, PlatformPort]

    def end(self, port: str) -> tuple[str, str, str]:
        return self.name, port, (port in self.hardware and self.hardware[port].alias) or ""


def write_sheet(
    switches: Sequence[Json], platforms: Mapping[str, PlatformSpec], out: TextIO
) -> None:
    guard, writer = lru_cache(maxsize=4096)(guarded), csv.writer(out, lineterminator="\n")
    writer.writerow(header_of(switches))
    writer.writerows(map(guard, row) for row in cables_of(switches, platforms))


def header_of(switches: Sequence[Json]) -> tuple[str, ...]:
    """The last columns are there only if some port needs them."""
    ports = (port for switch in switches for port in switch["spec"].get("ports", ()))
    is_needed = any(field in port for port in ports for field in (*_ATTACHMENT, "unnumbered"))
    return _HEADER + _ATTACHMENT_HEADER * is_needed


def cables_of(
    switches: Sequence[Json], platforms: Mapping[str, PlatformSpec]
) -> Iterator[tuple[str, ...]]:
    """Yields a row per cable, ordered only by names and roles. The A end is the lower tier."""

    @cache
    def hardware(hwsku: str, ways: int) -> dict[str, PlatformPort]:
        ports = broken_out(platforms[hwsku], ways).ports if hwsku in platforms else []
        return {port.name: port for port in ports}

    def indexed(resource: Json) -> _Switch:
        spec = resource["spec"]
        ports = {port["name"]: port for port in spec.get("ports", ())}
        panel = hardware(spec["hwsku"], spec.get("breakout", 1))
        return _Switch(resource["metadata"]["name"], spec, _facts(spec), ports, panel)

    def place(switch: _Switch) -> tuple[object, ...]:
        tier = get_args(Role).index(switch.facts.role)
        return switch.spec["fabric"], tier, natural(switch.name), switch.name

    rows = _rows({switch.name: switch for switch in sorted(map(indexed, switches), key=place)})
    width = len(header_of(switches))
    return (row[:width] for row in rows)


def _facts(spec: Json) -> _Facts:
    chassis, address = spec.get("chassis"), spec.get("management", {}).get("address", "")
    seat = chassis and "{name} slot {slot} asic {asic}".format(**{"slot": 1, "asic": 0} | chassis)
    return _Facts(
        spec["role"],
        spec["hwsku"],
        str(spec.get("breakout", 1)),
        spec.get("site") or "",
        seat or "",
        "" if address.endswith(PLACEHOLDER) else address,
    )


def _rows(switches: Mapping[str, _Switch]) -> Iterator[tuple[str, ...]]:
    written: set[tuple[str, str]] = set()
    for switch in switches.values():
        for name in sorted(switch.ports, key=lambda name: (len(name), name)):
            if (switch.name, name) not in written:
                peer = switch.ports[name]["peer"]
                if far := switches.get(peer.get("switch")):
                    written.add((far.name, peer["port"]))
                yield _row(switch, switch.ports[name], far)


def _row(switch: _Switch, port: Json, far: _Switch | None) -> tuple[str, ...]:
    peer, far_port = port["peer"], None
    if far:
        end, facts, far_port = far.end(peer["port"]), far.facts, far.ports.get(peer["port"])
    elif peer.get("node"):
        end, facts = (peer["node"], peer["nic"], ""), _Facts("Host")
    else:
        device = peer.get("external") or peer["switch"]
        end, facts = (device, peer.get("port") or "", ""), _Facts("External")
    ends = [port, far_port] if far_port else [port]
    meters = max(each.get("cableMeters", DEFAULT_CABLE_METERS) for each in ends)
    default = switch.hardware.get(port["name"])
    return (
        switch.spec["fabric"],
        *switch.end(port["name"]),
        *end,
        str(port.get("speedGbps") or (default and default.speed_gbps) or ""),
        f"{meters:.10g}",
        medium_for(meters).name,
        str(switch.spec.get("plane", 0)),
        "" if peer.get("rail") is None else str(peer["rail"]),
        peer.get("domain") or "",
        "yes" if any(each.get("lossy") for each in ends) else "",
        " ".join(port.get("addresses", ())),
        *switch.facts,
        " ".join((far_port or {}).get("addresses", ())),
        *facts,
        *(each.get(field, "") for each in (port, far_port or {}) for field in _ATTACHMENT),
        "yes" if port.get("unnumbered") else "",
    )
