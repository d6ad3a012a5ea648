"""Checks that a tenant's VRF holds only its own ports, in CONFIG_DB and in the ASIC."""

from collections.abc import Iterator

from railwright.common.grouping import multimap
from railwright.common.text import listed
from railwright.configdb.facts import Interfaces
from railwright.topology.cabling import PortId
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.isolation.vrf_members import wrong_vrf
from railwright.verify.model.interfaces import DEFAULT_VRF

UNREAD = Interfaces(frozenset())
"""Stands for the state of a switch that was asked for it, and did not answer."""
_LET_READ = "let the login read STATE_DB, COUNTERS_DB and ASIC_DB, and try again"
_REBIND = (
    "remove the interface with its addresses, wait until it leaves COUNTERS_RIF_NAME_MAP, and add "
    "it again, since SONiC ignores an edit of vrf_name"
)


def check_vrf_ports(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    if switch.interfaces.vrfs:
        yield from _hosts(switch)
        yield from _external_peers(switch)
    yield from switch.allocations.placement.vrfs.split_jobs(switch.name)
    if switch.state and (switch.interfaces.vrfs or any(switch.state.vrfs.values())):
        if switch.state is not UNREAD:
            yield from _applied(switch, switch.state)
        if switch.state.routers is None and switch.host_vrfs:
            message = "it did not show which VRF the ASIC has each interface in"
            yield switch.finding("VrfsUnread", "VRF", message, _LET_READ)


def _hosts(switch: CheckedSwitch) -> Iterator[Finding]:
    members = switch.allocations.placement.vrfs
    for name, vrf in switch.host_vrfs.items():
        port = PortId(switch.name, name)
        owner, holder = switch.allocations.owners.get(port), members.holders.get(vrf)
        whose = f"it belongs to {owner}" if owner else "it has no owner"
        if vrf == DEFAULT_VRF:
            message = "it is in the default VRF, apart from the switch's links"
        elif holder and holder != owner:
            first = members.undeclared.get(vrf)
            where = f"with {first} of {holder}" if first else f"the VRF of {holder}"
            message = f"{whose}, but is in {vrf}, {where}, whose hosts can reach it"
        elif not owner:
            message = f"{whose}, but is in {vrf}, apart from the switch's other ports"
        else:
            if vrf not in switch.table("VRF"):
                message = f"it names {vrf}, which the switch lacks, so it routes nothing"
                yield switch.finding("MembersCut", f"VRF|{vrf}", message, _create(switch), name)
            continue
        yield wrong_vrf(switch.topology, port, vrf, message)


def _create(switch: CheckedSwitch) -> str:
    return "apply the static configuration" if switch.is_managed else "add it to the VRF table"


def _external_peers(switch: CheckedSwitch) -> Iterator[Caveat]:
    for name, port in switch.ports.items():
        if port.peer.external:
            on_it = switch.interfaces.by_tag(switch.interfaces.link_of(name)).values()
            if vrfs := sorted({*filter(switch.holder_of, map(switch.interfaces.vrf_of, on_it))}):
                what = f"{port.peer.external} is attached to {listed(vrfs)}"
                yield switch.caveat(f"{what}, and is trusted to pass nothing to another VRF")


def _applied(switch: CheckedSwitch, state: Interfaces) -> Iterator[Finding]:
    """Compares CONFIG_DB with STATE_DB, and then with the ASIC, which may lag behind both."""
    interfaces, agreed = switch.interfaces, {}
    for name in sorted({*state.vrfs, *interfaces.vrfs, *(state.routers or ())}):
        if not (ports := sorted(switch.ports_behind(name) & switch.ports.keys())):
            if name in interfaces.vrfs and name in (state.routers or ()):
                agreed[name] = interfaces.vrf_of(name)  # Such as the VLAN of a VNI.
            continue
        wanted = interfaces.vrf_of(name) if interfaces.entry(name) is not None else "no VRF"
        found = (state.vrfs[name] or DEFAULT_VRF) if name in state.vrfs else "no VRF"
        if wanted != found and (wanted, found) != (DEFAULT_VRF, "no VRF"):
            message = f"CONFIG_DB has {name} in {wanted}, but STATE_DB has it in {found}"
        elif state.routers is None or (name not in state.routers and wanted == DEFAULT_VRF):
            continue
        elif name not in state.routers:
            message = f"CONFIG_DB has {name} in {wanted}, but the ASIC has no such interface"
        elif wanted == "no VRF":
            message = f"CONFIG_DB has no interface {name}, but the ASIC still routes by it"
        else:
            agreed[name] = wanted
            continue
        yield switch.finding("VrfNotApplied", name, message, _REBIND, *ports)
    if state.routers is not None:
        yield from _routers(switch, {(name, state.routers[name]): v for name, v in agreed.items()})


def _routers(switch: CheckedSwitch, vrfs: dict[tuple[str, str], str]) -> Iterator[Finding]:
    """Requires one virtual router for each VRF and no more, as no table names a router's VRF."""
    groups = multimap(((vrf, router), name) for (name, router), vrf in vrfs.items())

    def weight(pair: tuple[str, str]) -> tuple[bool, int]:
        """Only host ports move, so any other interface shows whose a router is."""
        return any(name not in switch.host_interfaces for name in groups[pair]), len(groups[pair])

    of_router: dict[str, tuple[str, str]] = {}
    of_vrf: dict[str, str] = {}
    for vrf, router in sorted(groups, key=weight, reverse=True):
        names = groups[vrf, router]
        if router in of_router:
            where = "in the router of {}, with {}".format(*of_router[router])
        elif vrf in of_vrf:
            where = f"in another router than {of_vrf[vrf]}"
        else:
            of_router[router], of_vrf[vrf] = (vrf, names[0]), names[0]
            continue
        for name in names:
            message = f"CONFIG_DB has {name} in {vrf}, but the ASIC has it {where}"
            ports = sorted(switch.ports_behind(name) & switch.ports.keys())
            yield switch.finding("VrfNotApplied", f"VRF|{vrf}", message, _REBIND, *ports)
