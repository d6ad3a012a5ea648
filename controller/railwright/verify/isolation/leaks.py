"""Explains why packets leak. Rule names affect only the explanation, never the proof."""

from collections.abc import Iterator

from railwright.configdb.config import OURS
from railwright.topology.addresses import AddressSet
from railwright.topology.cabling import PortId
from railwright.verify.findings import Finding
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.isolation.vrf_members import MOVE
from railwright.verify.model.acl import AclRule
from railwright.verify.model.filtering import permits_of, surely_drops
from railwright.verify.model.packets import IPV4, IPV6, Packets, sent_to
from railwright.verify.model.traffic import ON_LINK, ROCE, SOLICITATIONS, addresses, kind_of

_Cause = tuple[str, str, str]
"""A finding's kind, message and cause."""
_REMEDIES = {
    "NoDefaultDeny": (
        "list what hosts need in isolation.services, then run `railwright apply "
        "--allow-disruption`, or set rollout.approve"
    ),
    "TunnelOpen": "run `railwright apply`, which puts guards above the permits",
    "WrongVrf": MOVE,
}
_REWRITE = "run `railwright apply`, which restores Railwright's rules, or narrow the site's own"
_SOLICITS = "solicit from another's IPv6 address, which the switch then routes to its port"
_EXAMPLES = addresses("192.0.2.0/24", "2001:db8::/32")
"""Documentation prefixes, which make a clearer example than the lowest address."""


class Leaks:
    def __init__(self, switch: CheckedSwitch) -> None:
        self._switch, self._topology = switch, switch.topology
        self._owners, self._placement = switch.allocations.owners, switch.allocations.placement

    def explain(self, ports: list[PortId], leaked: Packets) -> Iterator[Finding]:
        """Yields a finding per cause. The ports share rules, so only the first is examined."""
        names = tuple(port.name for port in ports)
        usual = _REWRITE if self._switch.vrf_at(ports[0]) else ""
        for kind, message, cause in self._causes(ports[0], leaked):
            yield Finding(kind, ports[0].switch, names, message, cause, _REMEDIES.get(kind, usual))

    def solicitation(self, ports: list[PortId], forged: Packets) -> Finding:
        """Explains solicitations whose destination is permitted but whose source is forged."""
        port = ports[0]
        tables = (t for t in self._switch.tables if t.is_ingress and port.name in t.ports)
        rules = (rule.name for t in tables for rule, _ in permits_of(t, port.name, forged))
        cause = next(rules, "ACL_RULE")
        message = f"{cause} lets {self.label(port)} {_SOLICITS}"
        return Finding("ForgedSource", port.switch, tuple(p.name for p in ports), message, cause)

    def _causes(self, port: PortId, leaked: Packets) -> Iterator[_Cause]:
        ours = [t for t in self._switch.tables if t.is_ingress and t.name.startswith(OURS)]
        if not ours:
            message = f"not bound to any isolation table, so {self._example(port, leaked)}"
            yield "UnboundPort", message, "ACL_TABLE"
            return
        for table in (table for table in ours if port.name not in table.ports):
            if stopped := leaked & surely_drops(table, port.name):
                message = f"not bound to {table.name}, so {self._example(port, stopped)}"
                yield "UnboundPort", message, table.name
                leaked -= stopped
        shares, unmatched = [], leaked
        for table in (table for table in ours if port.name in table.ports):
            for rule, share in permits_of(table, port.name, unmatched):
                if not _only_counts(rule) or self._audits(rule):
                    shares.append((rule, share))
                    unmatched -= share
        yield from self._unmatched(port, unmatched)
        for rule, share in shares:
            yield self._by_rule(port, rule, share)

    def _audits(self, rule: AclRule) -> bool:
        return "|RW_AUDIT_" in rule.name and self._topology.mode_of(self._switch.name) == "Audit"

    def _by_rule(self, port: PortId, rule: AclRule, share: Packets) -> _Cause:
        declared, owner = self._switch.declared, self._owners.get(port)
        if self._audits(rule):
            example = self._example(port, share)
            return "Auditing", f"its mode is Audit, so {example}", "mode"
        if not (plain := share - declared.tunnels):
            return self._tunnel(port, share)
        if plain & SOLICITATIONS and not plain - sent_to(ON_LINK):
            return "ForgedSource", f"{rule.name} lets {self.label(port)} {_SOLICITS}", rule.name
        if owner and not plain - sent_to(self._topology.services_of(owner)):
            what = f"lets {self.label(port)} send to {plain.destinations.prefixes()[0]}"
            message = f"{rule.name} {what} from another's address, which the service then answers"
            return "ForgedSource", message, rule.name
        vrf = "" if self._switch.vrf_at(port) else self._topology.vrf_of(owner or "")
        if vrf and any(
            prefix in rule.destinations for prefix in self._topology.protected.prefixes()
        ):
            why = f"it is not in {vrf}, on which {rule.name} relies"
            return "WrongVrf", f"{why}, so {self._example(port, plain)}", "VRF|default"
        message = f"over-wide permit {rule.name}: {self._example(port, plain)}"
        return "OverWidePermit", message, rule.name

    def _unmatched(self, port: PortId, leaked: Packets) -> Iterator[_Cause]:
        declared, protected = self._switch.declared, sent_to(self._topology.protected)
        if to_hosts := leaked & protected:
            message = f"the default deny rule is missing, so {self._example(port, to_hosts)}"
            yield "MissingDrop", message, "ACL_RULE"
        if outside := leaked - protected:
            loopbacks = sent_to(AddressSet.of(declared.loopbacks))
            if wrapped := outside & declared.tunnels & loopbacks:
                yield self._tunnel(port, wrapped)
            message = f"no final deny rule is in force, so {self._example(port, outside)}"
            yield "NoDefaultDeny", message, "ACL_RULE"

    def _tunnel(self, port: PortId, wrapped: Packets) -> _Cause:
        place = wrapped.destinations.prefixes()[0]
        loopbacks = self._switch.declared.loopbacks.items()
        named = (f"{name} at {span}" for span, name in loopbacks if span.overlaps(place))
        kind = kind_of(wrapped & sent_to(AddressSet((place,))))
        what = f"can send {kind} to {next(named, f'a switch in {place}')}"
        message = f"{self.label(port)} {what}, which may decapsulate it and deliver it to any host"
        return "TunnelOpen", message, "ACL_RULE"

    def _example(self, port: PortId, leaked: Packets) -> str:
        for part in (self._switch.declared.hosts, self._topology.protected, _EXAMPLES):
            leaked = leaked & sent_to(part) or leaked
        if roce := leaked & ROCE:
            return f"{self.label(port)} can reach {self.victim(port, roce.destinations)}"
        victim = self.victim(port, leaked.destinations)
        return f"{self.label(port)} can reach {victim}, by {kind_of(leaked)}"

    def victim(self, port: PortId, reached: AddressSet) -> str:
        topology = self._topology
        hosts = (h for span in reached.spans for h in topology.hosts_in(span) if h != port)
        if victim := next(hosts, None):
            place = (reached & AddressSet.of(topology.hosts[victim].subnets)).spans[0]
            return f"{self.label(victim)} at {place}"
        for victim, place in self._placement.host_at(reached):
            if victim != port:
                return f"{self.label(victim)} at {place}"
        return str(next(reached.spans[0].prefixes()))

    def label(self, port: PortId) -> str:
        peer = self._topology.ports[port].peer
        return f"{peer.node} {peer.nic} ({port}, {self._owners.get(port, 'no owner')})"


def _only_counts(rule: AclRule) -> bool:
    """Whether this audit rule passes a whole IP version from every port, as having none would."""
    is_whole = rule.destinations in (IPV4, IPV6) and rule.ignores_headers
    return is_whole and rule.ports is None and "|RW_AUDIT_" in rule.name
