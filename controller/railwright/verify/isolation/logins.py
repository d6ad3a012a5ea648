"""Proves from the control-plane ACLs that no host can log in to a switch.

Data-plane ACLs are not relied on: an owner's subnets include the switch's own addresses, and some
ASICs deliver to the CPU despite a drop. A login needs replies, so forged sources are no risk.
"""

from collections import defaultdict
from collections.abc import Iterator

from railwright.configdb.control_plane import ControlRule, control_rules, forwarded_ssh, login_ports
from railwright.topology.addresses import AddressSet, spans_in
from railwright.topology.chassis import namespace_of
from railwright.verify.findings import Finding
from railwright.verify.isolation.switch import CheckedSwitch, span_in
from railwright.verify.model.packets import IPV4, IPV6
from railwright.verify.model.traffic import BGP_PORT, LINK_LOCAL

_LAST_LOW_PORT = 1024
_APPLY = "run `railwright apply --allow-disruption`, or set rollout.approve"


def check_logins(switch: CheckedSwitch) -> Iterator[Finding]:
    rules, protected = [*control_rules(switch.config)], switch.topology.protected
    bound = {port for table in switch.tables for port in table.ports}
    # A port that was removed from its Switch may still have its host.
    dropped = (s for port in bound - switch.ports.keys() for s in switch.routed.get(port, ()))
    near = AddressSet.of(dropped) & protected
    near |= LINK_LOCAL if near or switch.hosts else near
    here = AddressSet.of(
        span for name in switch.host_interfaces for span in switch.routed.get(name, ())
    )
    at_most = protected | switch.topology.exposed | here | near
    yield from _forwarded(switch)
    for port, service in login_ports(switch.config).items():
        if not any(_ways_in(rules, port, at_most)):
            continue  # Few prefixes to check, whereas the exact set may have one for every port.
        for cause, sources, why, remedy in _ways_in(rules, port, switch.host_addresses | near):
            what = f"a host in {sources.prefixes()[0]} can reach its {service} on port {port}"
            yield switch.finding("LoginsOpen", cause, f"{what}: {why}", remedy)


def _forwarded(switch: CheckedSwitch) -> Iterator[Finding]:
    """Checks a line card's ASIC, which forwards SSH to the card before its INPUT chain."""
    spec = switch.topology.switches[switch.name].spec
    platform = switch.topology.platform(switch.name)
    sources = forwarded_ssh(switch.config) if namespace_of(spec, platform) else ()
    if hosts := switch.host_addresses & AddressSet.of(spans_in(sources)):
        what = f"a host in {hosts.prefixes()[0]} can reach its card's SSH, which it forwards"
        remedy = "leave it one SSH table, of IPv4, that accepts no host"
        yield switch.finding("LoginsOpen", "ACL_TABLE", what, remedy)


def _ways_in(
    rules: list[ControlRule], port: int, hosts: AddressSet
) -> Iterator[tuple[str, AddressSet, str, str]]:
    """Yields each way in. Table order is undefined, so no table's drop overrides another's."""
    decided: dict[str, AddressSet] = defaultdict(AddressSet)
    left = hosts
    for rule in (rule for rule in rules if rule.applies_to("tcp", port)):
        given = span_in(rule.source)
        sources = AddressSet((given,)) if given else IPV4 if rule.version == 4 else IPV6
        if rule.action != "DROP":
            if accepted := (hosts & sources) - decided[rule.table]:
                yield rule.name, accepted, f"{rule.name} accepts it", "narrow that rule"
                left -= accepted
        elif not rule.is_narrowed and (given or not rule.source):
            decided[rule.table] |= sources
            left -= sources
    if port == BGP_PORT and hosts:
        yield "ACL_TABLE", hosts, "that port is accepted before any rule", "choose another"
    # SONiC accepts low-TTL packets to high ports, and any sender can choose its TTL.
    elif left and (not rules or port > _LAST_LOW_PORT):
        yield "ACL_TABLE", left, "no control-plane rule drops it", _APPLY
