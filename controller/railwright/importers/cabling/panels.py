"""Finds each switch's hwsku, and SONiC's name for each port that the sheet gives."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from railwright.api.platform import PlatformPort, PlatformSpec
from railwright.common.grouping import group_by
from railwright.common.text import listed, suggest
from railwright.importers.cabling import values
from railwright.importers.cabling.cables import Device, End, parsed, single_value
from railwright.importers.cabling.problems import Problems, Unreadable, quoted
from railwright.topology.breakout import broken_out, why_not_split

UNKNOWN_HWSKU = "unknown"
_SONIC_NAME = re.compile("ethernet([0-9]{1,7})")
_CAGE = re.compile("[0-9]+|swp[0-9]+(s[0-9])?")


@dataclass(frozen=True)
class Hardware:
    hwsku: str
    breakout: int = 1
    doubts: tuple[str, ...] = ()
    """The Switch's fields that are guesses."""


@lru_cache(maxsize=4096)
def _key(label: str) -> str:
    """`Et1/1` and `Eth 1/1` are short for `Ethernet1/1`, and `Port 1` is the cage."""
    bare = re.sub(r"\s|^p(ort)?(?= ?[0-9])", "", label.lower())
    return re.sub("^eth?(?=[0-9]+/)", "ethernet", bare)


def _has_sonic_names(switch: Device) -> bool:
    return all(_SONIC_NAME.fullmatch(_key(end.label.text)) for end in switch.ends)


class FrontPanels:
    def __init__(self, platforms: Mapping[str, PlatformSpec], problems: Problems) -> None:
        self.platforms = platforms
        self._problems = problems
        give_hwsku = problems.terms.give_hwsku
        self._give_hwsku = f"{give_hwsku}, and -f for a Platform that is not built in"
        self._panel = cache(self._read_panel)

    def hwsku_called(self, text: str) -> str:
        """Finds an hwsku by its name in any case, or by a unique part of its name."""
        known = [*self.platforms]
        exact = [hwsku for hwsku in known if hwsku.lower() == text.lower()]
        near = exact or [hwsku for hwsku in known if text.lower() in hwsku.lower().split("-")]
        if len(near) != 1:
            hint = suggest(text, known, f"give its Platform with -f, or use {listed(known, 16)}")
            raise Unreadable(f"no one Platform describes {quoted(text)}", hint)
        return near[0]

    def fit(self, switches: Sequence[Device], default: str) -> dict[Device, Hardware]:
        """Returns each switch's hardware, and sets its ends' port names where possible."""
        found, unspecified = {}, []
        for switch in switches:
            cell = single_value(switch, "hwsku", self._problems)
            if not cell and not default:
                unspecified.append(switch)
            elif hwsku := parsed(cell, self.hwsku_called, self._problems) if cell else default:
                found[switch] = self._with_breakout(switch, hwsku)
        found |= self._guess(unspecified, {hardware.hwsku for hardware in found.values()})
        for switch, hardware in found.items():
            for end in switch.ends:
                self._name_port(end, hardware)
        return found

    def port(self, hardware: Hardware, label: str) -> PlatformPort | None:
        return self._panel(hardware.hwsku, hardware.breakout).get(_key(label))

    def _read_panel(self, hwsku: str, ways: int) -> dict[str, PlatformPort]:
        """Indexes ports by name, then by alias, then by the number of a single-port cage."""
        ports = broken_out(self.platforms[hwsku], ways).ports if hwsku in self.platforms else []
        cages = group_by(ports, lambda port: str(port.index))
        panel = {cage: inside[0] for cage, inside in cages.items() if len(inside) == 1}
        if "0" not in cages:  # Cumulus Linux's names, which count cages from 1.
            panel |= {f"swp{cage}": port for cage, port in panel.items()}
            split = ((cage, inside) for cage, inside in cages.items() if len(inside) > 1)
            for cage, inside in split:
                inside.sort(key=lambda port: port.lanes)
                panel |= {f"swp{cage}s{n}": port for n, port in enumerate(inside)}
        panel |= {_key(port.alias): port for port in ports if port.alias}
        return panel | {_key(port.name): port for port in ports}

    def _has_all(self, switch: Device, hardware: Hardware) -> bool:
        return all(self.port(hardware, end.label.text) for end in switch.ends if end.label.text)

    def _runs_at_default(self, switch: Device, hardware: Hardware) -> bool:
        ports = ((end.speed, self.port(hardware, end.label.text)) for end in switch.ends)
        return all(speed == port.speed_gbps for speed, port in ports if speed and port)

    def _with_breakout(self, switch: Device, hwsku: str) -> Hardware:
        if cell := single_value(switch, "breakout", self._problems):
            return Hardware(hwsku, parsed(cell, values.breakout, self._problems) or 1)
        # A SONiC port name alone does not imply a breakout, since it may be a typing error.
        has_sign = any(end.speed for end in switch.ends) or not _has_sonic_names(switch)
        if has_sign and not self._has_all(switch, Hardware(hwsku)):
            for ways in (w for w in (2, 4, 8) if not why_not_split(self.platforms[hwsku], w)):
                split = Hardware(hwsku, ways, ("breakout",))
                if self._has_all(switch, split) and self._runs_at_default(switch, split):
                    return split
        return Hardware(hwsku)

    def _guess(self, switches: list[Device], named: set[str]) -> dict[Device, Hardware]:
        """Guesses each switch's hwsku, preferring one that has every switch's ports."""
        known = sorted(self.platforms, key=lambda sku: self.platforms[sku].voq)
        choices = [Hardware(hwsku, 1, ("hwsku",)) for hwsku in known]
        fitting = {s: [h for h in choices if self._has_all(s, h)] for s in switches}
        common = [h for h in choices if all(h in fitting[switch] for switch in switches)]
        if likely := [h for h in common if all(self._runs_at_default(s, h) for s in switches)]:
            common = likely
        found = {}
        for switch in switches:
            options = common or fitting[switch]
            options = [hardware for hardware in options if hardware.hwsku in named] or options
            if hardware := self._unambiguous(switch, options):
                found[switch] = hardware
        return found

    def _unambiguous(self, switch: Device, options: list[Hardware]) -> Hardware | None:
        """Picks an option, or returns None if the choice would change which port is meant."""
        for label in (end.label for end in switch.ends if end.label.text):
            if _CAGE.fullmatch(_key(label.text)):
                problem = f"{quoted(label.text)} is a cage, and its port depends on the hwsku"
                self._problems.add(label, problem, self._give_hwsku)
                return None
            ports = {p.name: h.hwsku for h in options if (p := self.port(h, label.text))}
            if len(ports) > 1:
                meanings = " and ".join(f"{port} on {hwsku}" for port, hwsku in ports.items())
                self._problems.add(label, f"{quoted(label.text)} is {meanings}", self._give_hwsku)
                return None
        if not options:
            return Hardware(UNKNOWN_HWSKU, 1, ("hwsku",))
        by_name = _has_sonic_names(switch)
        return options[0] if by_name else Hardware(options[0].hwsku, 1, ("hwsku", "ports"))

    def _name_port(self, end: End, hardware: Hardware) -> None:
        label, hwsku = end.label, hardware.hwsku
        port = self.port(hardware, label.text)
        if not label.text:
            self._problems.add(label, "it gives no port for the switch", "add the port")
        elif hwsku not in self.platforms:
            if number := _SONIC_NAME.fullmatch(_key(label.text)):
                end.port = f"Ethernet{int(number[1])}"
            else:
                problem = f"no known hwsku has {quoted(label.text)} and its switch's other ports"
                self._problems.add(label, problem, f"correct it, or {self._give_hwsku}")
        elif not port:
            ports = broken_out(self.platforms[hwsku], hardware.breakout).ports
            some = (f"{p.name} or {p.alias}" if p.alias else p.name for p in ports)
            hint = f"correct the hwsku, or use one of {listed(some, 3)}"
            self._problems.add(label, f"{hwsku} has no port {quoted(label.text)}", hint)
        elif end.alias and "hwsku" not in hardware.doubts and not self._agree(end, hardware):
            problem = f"{quoted(end.alias.text)} is not {port.name}, whose alias is {port.alias}"
            self._problems.add(end.alias, problem, "correct the port or the alias")
        else:
            end.port = port.name

    def _agree(self, end: End, hardware: Hardware) -> bool:
        """Whether the alias fits the port. An alias that no port has is the site's own."""
        alias, port = end.alias.text if end.alias else "", self.port(hardware, end.label.text)
        is_its = port and _key(port.alias or "") == _key(alias)
        return bool(is_its) or self.port(hardware, alias) in (None, port)
