"""Checks that a host port is in the port channel, VLAN or sub-interface that its Switch declares.

ACL rules see only IP packets, and a VLAN also floods and bridges others. So the ports of one
interface must have one owner, or all have none.
"""

from collections.abc import Iterator

from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.topology.cabling import PortId
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.model.interfaces import table_of

_UNCONFINED = "where packets move in ways that its rules do not confine"
_PLAIN = "make it a routed port of its own, or declare its portChannel or interface in the Switch"
_UNOWNED = "unowned hosts of one VLAN can exchange ARP, DHCP and other frames that are not routed"


def check_attachments(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    interfaces = switch.interfaces
    plain = switch.host_interfaces.keys() - interfaces.channel_of.keys() - interfaces.on_link.keys()
    for name in sorted(switch.hosts.keys() - plain, key=natural):
        yield from _of_host(switch, name)
    for group, ports in interfaces.members.items():
        yield from _of_group(switch, group, sorted(ports & switch.ports.keys()))


def _of_host(switch: CheckedSwitch, name: str) -> Iterator[Finding]:
    interfaces, port = switch.interfaces, switch.hosts[name]
    link = interfaces.link_of(name)
    if link not in (name, port.link):
        message = f"it is a member of {link}, {_UNCONFINED}"
        yield switch.finding("NotRouted", f"PORTCHANNEL_MEMBER|{link}", message, _PLAIN, name)
    elif why := interfaces.why_not_as_declared(port):
        message, remedy = f"it {why}, unlike its Switch", "correct the switch, or the Switch"
        yield switch.finding("NotRouted", port.routed_by, message, remedy, name)
    for other in (other for other in interfaces.on_link.get(link, ()) if other != port.interface):
        table = "VLAN_SUB_INTERFACE" if "." in other else "VLAN_MEMBER"
        what = f"carries {other}" if "." in other else f"is a member of {other}"
        remedy = f"remove {other} from it" if port.interface else _PLAIN
        message = f"it {what}, {_UNCONFINED}"
        yield switch.finding("NotRouted", f"{table}|{other}", message, remedy, name)
    # The same rules pass untagged packets, which would then be routed outside the port's VRF.
    for own in sorted({name, link} - {port.routed_by}):
        is_apart = interfaces.vrf_of(own) != interfaces.vrf_of(port.routed_by)
        if interfaces.entry(own) is not None and (switch.routed[own] or is_apart):
            cause = f"{table_of(own)}|{own}"
            message = f"{own} is routed as well as {port.routed_by}, which its Switch declares"
            yield switch.finding("NotRouted", cause, message, f"remove {cause}", name)


def _of_group(switch: CheckedSwitch, group: str, ports: list[str]) -> Iterator[Finding | Caveat]:
    table = "VLAN_MEMBER" if group.startswith("Vlan") else "PORTCHANNEL_MEMBER"
    cause, others = f"{table}|{group}", [name for name in ports if name not in switch.hosts]
    for name in (name for name in others if name in switch.table("INTERFACE")):
        message = f"it is a member of {group}, {_UNCONFINED}"
        yield switch.finding("NotRouted", cause, message, "make it a routed port of its own", name)
    hosts = [n for n in ports if (p := switch.hosts.get(n)) and group in (p.link, p.interface)]
    owners = {switch.allocations.owners.get(PortId(switch.name, name)) for name in hosts}
    if hosts and others:
        message = f"{group} joins these hosts to {listed(others)}, where no rule applies"
        remedy = f"take {listed(others)} out of {group}"
        yield switch.finding("SharedInterface", cause, message, remedy, *hosts)
    elif len(owners) > 1:
        whose = listed(sorted(owner or "no owner" for owner in owners))
        message = f"{group} has ports of {whose}, which no rule can keep apart"
        remedy = "give all its ports to one owner, or make them routed ports"
        yield switch.finding("SharedInterface", cause, message, remedy, *hosts)
    elif owners == {None} and len({switch.hosts[name].link for name in hosts}) > 1:
        yield switch.caveat(_UNOWNED)
