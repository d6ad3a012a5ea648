"""Checks the ASICs of each chassis against their platforms and against each other."""

from collections.abc import Iterator, Mapping

from railwright.api.base import FieldPath
from railwright.api.chassis import Chassis
from railwright.api.errors import FieldError
from railwright.api.platform import PlatformSpec
from railwright.api.reasons import Reason
from railwright.api.switch import Switch, SwitchSpec
from railwright.common.text import counted, listed
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.cabling import Cabling, PortId
from railwright.topology.chassis import System, asic_of, by_chassis
from railwright.topology.topology import Topology

_SHARED = ("fabric", "role", "asn", "site", "plane")
_LONGEST_HOSTNAME = 63


class ChassisCheck:
    """Reports a conflict between two switches on the later one."""

    def __init__(
        self,
        switches: list[Switch],
        platforms: Mapping[str, PlatformSpec],
        last: "ChassisCheck | None" = None,
    ) -> None:
        """It skips the ports and addresses that `last` found valid, if they are the same."""
        self.errors: list[FieldError] = []
        self.stalled: dict[str, str] = {}
        self.unsound: set[PortId] = set()
        """Declared ports that belong to another ASIC, which no table may name."""
        self.unaddressable: set[str] = set()
        self._platforms = platforms
        self._hostnames: dict[str, Switch] = {}
        used = [platforms[sku] for sku in {s.spec.hwsku for s in switches} if sku in platforms]
        asics = {of.hwsku: {p.name: p.asic for p in of.ports} for of in used if of.asics > 1}
        # Any other Switch has nothing to check.
        switches = [s for s in switches if s.spec.chassis or s.spec.hwsku in asics]
        valid = last._valid if last and last._platforms == platforms else {}
        unchanged = {s.name for s in switches if valid.get(s.name) is s.spec}
        self._members: dict[str, list[str]] = {}
        """The members of each chassis whose inband addresses have been checked."""
        for switch in switches:
            if switch.spec.hwsku in asics and switch.name not in unchanged:
                self._check_ports(switch, asics[switch.spec.hwsku])
        for name, members in by_chassis(switches).items():
            self._check_members(members)
            if any(s.name in self.stalled or s.spec.hwsku not in platforms for s in members):
                continue
            names = self._members[name] = [switch.name for switch in members]
            if not (last and last._members.get(name) == names and unchanged.issuperset(names)):
                self._check_inband(System(members, platforms))
        self._valid: dict[str, SwitchSpec] = {
            switch.name: switch.spec for switch in switches if switch.name not in self.stalled
        }

    def _error(
        self,
        switch: Switch,
        path: FieldPath,
        problem: str,
        hint: str,
        reason: Reason = Reason.INVALID_CHASSIS,
    ) -> None:
        self.errors.append(FieldError(switch.ref, ("spec", *path), problem, hint, reason))
        self.stalled[switch.name] = "it has a validation error"

    def _check_ports(self, switch: Switch, asics: Mapping[str, int]) -> None:
        own = asic_of(switch.spec)
        for index, port in enumerate(switch.spec.ports):
            if (asic := asics.get(port.name, own)) != own:
                problem = f"{port.name} is on ASIC {asic}, and this Switch is ASIC {own}"
                hint = f"move it to a Switch whose chassis has asic: {asic}"
                self._error(switch, ("ports", index, "name"), problem, hint, Reason.UNKNOWN_PORT)
                self.unsound.add(PortId(switch.name, port.name))

    def _check_members(self, members: list[Switch]) -> None:
        first, cards, places = members[0], dict[int, Switch](), dict[tuple[int, int], Switch]()
        for switch in members:
            place = _place(switch)
            if platform := self._platforms.get(switch.spec.hwsku):
                self._check_platform(switch, place, platform)
            for field in _SHARED:
                if getattr(switch.spec, field) != (theirs := getattr(first.spec, field)):
                    said = "none" if theirs is None else theirs
                    problem = f"{first.name}, in the same chassis, has {said}"
                    self._error(switch, (field,), problem, f"give all of {place.name} one {field}")
            other = places.setdefault((place.slot, place.asic), switch)
            if other is not switch:
                problem = f"Switch {other.name} is ASIC {place.asic} in slot {place.slot} too"
                self._error(switch, ("chassis",), problem, "correct one")
                self._mark_unaddressable(switch, other)
            self._check_card(switch, cards.setdefault(place.slot, switch))

    def _check_platform(self, switch: Switch, place: Chassis, platform: PlatformSpec) -> None:
        hwsku, slots = platform.hwsku, platform.most_line_cards or 1
        if not platform.voq:
            problem = f"{hwsku} is not a VOQ platform, and only those make a chassis"
            self._error(switch, ("chassis",), problem, "remove it, or set voq in the Platform")
            return
        if place.slot > slots:
            problem = f"a system of {hwsku} has {counted(slots, 'slot')}"
            hint = "count line cards from 1, or set mostLineCards in the Platform"
            self._error(switch, ("chassis", "slot"), problem, hint)
        if not any(port.asic == place.asic for port in platform.ports):
            problem = f"{hwsku} has {counted(platform.asics, 'ASIC')}"
            self._error(switch, ("chassis", "asic"), problem, "count them from 0")
        management = switch.spec.management
        if platform.asics > 1 and (management.protocol != "Gnmi" or management.direct_load):
            field = "protocol" if management.protocol != "Gnmi" else "directLoad"
            problem = "only gNMI reaches one ASIC of a card"
            self._error(switch, ("management", field), problem, "remove it")

    def _check_card(self, switch: Switch, first: Switch) -> None:
        place, theirs = _place(switch), _place(first)
        said = f"{first.name}, on the same card, has"
        if switch.spec.hwsku != first.spec.hwsku:
            self._error(switch, ("hwsku",), f"{said} {first.spec.hwsku}", "make them equal")
        path = ("chassis", "hostname")
        named = self._hostnames.setdefault(place.card_name.lower(), switch)
        if place.card_name != theirs.card_name:
            self._error(switch, path, f"{said} {theirs.card_name}", "make them equal")
        elif _place(named).card != place.card:
            problem = f"the card of {named.name} is called {place.card_name} too"
            self._error(switch, path, problem, "give each card its own")
        elif len(place.card_name) > _LONGEST_HOSTNAME:
            problem = f"{place.card_name} is over {_LONGEST_HOSTNAME} characters"
            self._error(switch, path, problem, "give a shorter one")
        endpoint = first.spec.management.endpoint
        is_live = switch.spec.forwards and first.spec.forwards
        if is_live and switch.spec.management.endpoint != endpoint:
            problem = "{} the address {} and port {}".format(said, *endpoint)
            self._error(switch, ("management",), problem, "make them equal: a card has one")
            self._mark_unaddressable(switch, first)

    def _mark_unaddressable(self, *switches: Switch) -> None:
        """Blocks writes to all these switches, since any of them may be the wrong one."""
        if all(switch.spec.forwards for switch in switches):
            self.unaddressable.update(switch.name for switch in switches)

    def _check_inband(self, system: System) -> None:
        taken = AddressSet.of(subnet(a) for s in system.members for a in s.spec.addresses)
        users: dict[str, str] = {}
        path = ("chassis", "inbandAddresses")
        for switch in system.members if len(system.members) > 1 else ():
            given = [*map(subnet, _place(switch).inband_addresses)]
            if len({span.version for span in given if span.first == span.last}) < len(given):
                problem = "takes one address of each IP version"
                self._error(switch, path, problem, "give a /32, a /128 or both")
                continue
            for address in system.inband[switch.name].values():
                is_shared = users.setdefault(address, switch.name) != switch.name
                if is_shared or any(taken.within(subnet(address))):
                    problem = f"{address} is in use elsewhere in the chassis"
                    self._error(switch, path, problem, "give this ASIC another")


def stalled_mates(
    cabling: Cabling, stalled: Mapping[str, str], *, any_unreadable: bool
) -> dict[str, str]:
    """Stalls the other ASICs of a stalled ASIC's chassis, since they configure its ports too."""
    mates: dict[str, str] = {}
    for system in cabling.systems.values():
        names = [switch.name for switch in system.members]
        why = next((f"{name}, in its chassis, is stalled" for name in names if name in stalled), "")
        if why := why or any_unreadable * "an invalid Switch may be in its chassis":
            mates |= {name: why for name in names if name not in stalled}
    return mates


def _place(switch: Switch) -> Chassis:
    assert switch.spec.chassis
    return switch.spec.chassis


def chassis_warnings(topology: Topology) -> Iterator[str]:
    """Yields a warning for each thing that a chassis needs and Railwright does not write."""
    systems = {
        name: system
        for name, system in topology.systems.items()
        if system.members[0].name not in topology.stalled
        and any(asic.platform.most_line_cards for asic in system.asics)
    }
    if not systems:
        return
    yield (
        f"Chassis {listed(systems)}: the supervisor, the fabric ASICs and each card's host "
        "CONFIG_DB are not configured; keep the vendor's"
    )
    if bare := [a.prefix for system in systems.values() for a in system.asics if not a.switch]:
        yield f"No Switch describes {listed(bare)}, so nothing configures it"
    peering = [name for name, system in systems.items() if len(system.members) > 1]
    if peering and topology.fabric.spec.underlay == "Managed":
        yield (
            f"Chassis {listed(peering)}: the ASICs peer through frrcfgd, where SONiC's own chassis "
            "run bgpcfgd, so an ASIC that has its own link towards a prefix uses no other ASIC's"
        )
