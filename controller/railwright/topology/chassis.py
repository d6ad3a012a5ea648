"""A VOQ system: its ASICs, and the numbers that identify them to each other."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

from railwright.api.platform import PlatformSpec
from railwright.api.switch import Switch, SwitchSpec
from railwright.topology.addresses import subnet

# Neither is routed on the Internet. They never leave a chassis, so every chassis has the same.
_INBAND: dict[int, IPv4Address | IPv6Address] = {
    4: IPv4Address("192.0.0.1"),
    6: IPv6Address("fd72:7772::1"),
}


class Asic(NamedTuple):
    hostname: str
    name: str
    place: int
    """Its index over all slots, empty ones included, so that a new card renumbers nothing."""
    platform: PlatformSpec
    """The platform with only this ASIC's ports."""
    switch: Switch | None

    @property
    def prefix(self) -> str:
        """The start of its system ports' names."""
        return f"{self.hostname}|{self.name}"


def asic_of(spec: SwitchSpec) -> int:
    return spec.chassis.asic if spec.chassis else 0


def by_chassis(switches: Iterable[Switch]) -> dict[str, list[Switch]]:
    members = defaultdict(list)
    for switch in switches:
        if switch.spec.chassis:
            members[switch.spec.chassis.name].append(switch)
    return dict(members)


def namespace_of(spec: SwitchSpec, platform: PlatformSpec | None) -> str:
    """Returns the network namespace of its databases on a multi-ASIC card, or else ""."""
    is_alone = platform is not None and platform.asics == 1
    return f"asic{spec.chassis.asic}" if spec.chassis and not is_alone else ""


class System:
    """A chassis, or one VOQ switch on its own. Its properties require valid members."""

    def __init__(self, members: list[Switch], platforms: Mapping[str, PlatformSpec]) -> None:
        self.members = members
        self._platforms = platforms

    @cached_property
    def _kinds(self) -> list[PlatformSpec]:
        return [self._platforms[hwsku] for hwsku in {s.spec.hwsku for s in self.members}]

    @cached_property
    def _asics_per_slot(self) -> int:
        return max(kind.asics for kind in self._kinds)

    @cached_property
    def cores_per_asic(self) -> int:
        return max(kind.cores_per_asic for kind in self._kinds)

    @property
    def most_cores(self) -> int:
        slots = max(kind.most_line_cards or 1 for kind in self._kinds)
        return slots * self._asics_per_slot * self.cores_per_asic

    @cached_property
    def digest(self) -> str:
        """A digest of what each ASIC's static configuration takes from the other ASICs."""
        fields = {"chassis", "hwsku", "loopbacks", "ports"}
        specs = (
            s.spec.model_dump_json(include=fields, exclude_defaults=True) for s in self.members
        )
        return hashlib.sha256("\n".join(sorted(specs)).encode()).hexdigest()

    @cached_property
    def asics(self) -> list[Asic]:
        """Every ASIC of each card, whether or not it has a Switch."""
        cards: dict[int, dict[int, Switch]] = defaultdict(dict)
        for switch in self.members:
            chassis = switch.spec.chassis
            cards[chassis.slot if chassis else 1][asic_of(switch.spec)] = switch
        return [asic for slot in sorted(cards) for asic in self._card(slot, cards[slot])]

    def _card(self, slot: int, switches: dict[int, Switch]) -> Iterator[Asic]:
        some = next(iter(switches.values()))
        chassis, platform = some.spec.chassis, self._platforms[some.spec.hwsku]
        count = platform.asics if chassis else 1
        for number in range(count):
            yield Asic(
                chassis.card_name if chassis else some.name,
                f"asic{number}" if count > 1 else "Asic0",  # As SONiC's own generator spells them.
                (slot - 1) * self._asics_per_slot + number,
                platform.of_asic(number),
                switches.get(number),
            )

    @cached_property
    def declared(self) -> dict[str, Asic]:
        """The ASICs that have a Switch, by that Switch's name."""
        return {asic.switch.name: asic for asic in self.asics if asic.switch}

    @cached_property
    def inband(self) -> dict[str, dict[int, str]]:
        """Each Switch's inband address, for each IP version that the chassis routes."""
        versions = sorted({subnet(a).version for s in self.members for a in s.spec.addresses})
        addresses = {}
        for name, asic in self.declared.items():
            chassis = asic.switch and asic.switch.spec.chassis
            given = {subnet(a).version: a for a in (chassis.inband_addresses if chassis else ())}
            usual = {v: f"{ip + asic.place}/{ip.max_prefixlen}" for v, ip in _INBAND.items()}
            addresses[name] = {v: given.get(v, usual[v]) for v in versions}
        return addresses
