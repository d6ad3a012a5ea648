"""Proves from the control-plane ACLs that no host can log in to a switch.

The data plane is not relied on: an owner's subnets hold the switch's own addresses, and some
ASICs deliver to the CPU despite a drop. A login needs replies, so a forged source gains nothing.
"""

from collections import defaultdict
from collections.abc import Iterator

from railwright.configdb.control_plane import ControlRule, control_rules, forwarded_ssh, login_ports
from railwright.topology.addresses import AddressSet, spans_in
from railwright.topology.chassis import namespace_of
from railwright.verify.findings import Finding
from railwright.verify.packets import IPV4, IPV6
from railwright.verify.subject import Subject, span_in
from railwright.verify.traffic import BGP_PORT, LINK_LOCAL

_LAST_LOW_PORT = 1024
_APPLY = "run `railwright apply --allow-disruption`, or set rollout.approve"


def check_logins(subject: Subject) -> Iterator[Finding]:
    rules, protected = [*control_rules(subject.config)], subject.topology.protected
    bound = {port for table in subject.tables for port in table.ports}
    # A port that was dropped from its Switch may still have its host.
    dropped = (s for port in bound - subject.ports.keys() for s in subject.routed.get(port, ()))
    near = AddressSet.of(dropped) & protected
    near |= LINK_LOCAL if near or subject.hosts else near
    here = AddressSet.of(span for name in subject.hosts for span in subject.routed.get(name, ()))
    at_most = protected | subject.topology.exposed | here | near
    yield from _forwarded(subject)
    for port, service in login_ports(subject.config).items():
        if not any(_ways_in(rules, port, at_most)):
            continue  # Those are few prefixes, where the hosts' own may be as many as the ports.
        for cause, sources, why, remedy in _ways_in(rules, port, subject.host_addresses | near):
            what = f"a host in {sources.prefixes()[0]} can reach its {service} on port {port}"
            yield subject.finding("LoginsOpen", cause, f"{what}: {why}", remedy)


def _forwarded(subject: Subject) -> Iterator[Finding]:
    """A line card's ASIC passes SSH on before its input chain."""
    spec, platform = (
        subject.topology.switches[subject.name].spec,
        subject.topology.platform(subject.name),
    )
    sources = forwarded_ssh(subject.config) if namespace_of(spec, platform) else ()
    if hosts := AddressSet.of(spans_in(sources)) & subject.host_addresses if sources else None:
        what = f"a host in {hosts.prefixes()[0]} can reach its card's SSH, which it forwards"
        remedy = "leave it one SSH table, of IPv4, that accepts no host"
        yield subject.finding("LoginsOpen", "ACL_TABLE", what, remedy)


def _ways_in(
    rules: list[ControlRule], port: int, hosts: AddressSet
) -> Iterator[tuple[str, AddressSet, str, str]]:
    """The tables' order is not defined, so no table's drop overrules another's accept."""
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
    # A sender picks its TTL, so any switch takes it for a neighbour.
    elif left and (not rules or port > _LAST_LOW_PORT):
        yield "ACL_TABLE", left, "no control-plane rule drops it", _APPLY
