"""The invariants, checked after every move and every step of a switch's daemons.

It shares no code with the product: it pushes one address at a time through the rules.
"""

import functools
import ipaddress
import itertools
from collections import defaultdict

TENANTS_SPACE = ("10.200.0.0/14", "fd00:0:c8::/48")
ROCE = {"IP_PROTOCOL": "17", "L4_DST_PORT": "4791"}


class Broken(AssertionError):
    """An invariant does not hold."""


@functools.cache
def holds(prefix, ip):
    return ipaddress.ip_address(ip) in ipaddress.ip_network(prefix)


@functools.cache
def host_at(address):
    return str(ipaddress.ip_interface(address).ip + 1)


def not_ours(name, table):
    def is_prefix_address(key):
        address = key.partition("|")[2]
        return address and any(holds(space, host_at(address)) for space in TENANTS_SPACE)

    def without_our_policy(family):
        """The GCU empties a list before it removes it."""
        ours = ("RW_PERMIT_ALL", ["RW_PERMIT_ALL"], [], [""])
        return {field: value for field, value in family.items() if value not in ours}

    return {
        key: without_our_policy(entry) if name == "BGP_NEIGHBOR_AF" else entry
        for key, entry in table.items()
        if not key.startswith("RW_") and not (name == "INTERFACE" and is_prefix_address(key))
    }


class InvariantChecker:
    def __init__(self, topology, twins, services=()):
        """`services` has addresses that every released pod must reach."""
        self.services, self.applying, self.conditions = services, {}, {}
        self.hosts, self.twins = topology.hosts, twins
        self.ports = {name: [p for p in self.hosts if p.switch == name] for name in twins}
        self.released = {}
        """The owner of each port on which a pod may be running."""
        self.in_use = {}
        """The addresses that those pods have."""
        self.promised = set()
        """Each source, destination and address that was released, and has kept its owner since."""
        self.ever = defaultdict(set)
        self.first = {name: twin.config for name, twin in twins.items()}
        self.last = dict(self.first)
        self.acls = {name: self.acl_of(twin) for name, twin in twins.items()}
        self.routes = {name: self.routes_of(twin) for name, twin in twins.items()}
        self.flows = {name: self.flows_through(name) for name in twins}
        for twin in twins.values():
            twin.on_move = self.check

    def on_claims(self, claims):
        owners = {port: claim.owner for claim in claims for port in claim.ports}
        for port, owner in owners.items():
            self.ever[owner].add(port)
        self.released = {p: owner for p, owner in self.released.items() if owners.get(p) == owner}
        self.in_use = {port: self.in_use[port] for port in self.released}
        self.promised = {flow for flow in self.promised if self.released.keys() >= {*flow[:2]}}

    def on_release(self, owner, pods):
        """`pods` has each port's addresses. Returns whether any is new."""
        new = [port for port, ips in pods.items() if not ips <= self.in_use.get(port, set())]
        for port in new:
            self.released[port] = owner
            self.in_use[port] = self.in_use.get(port, set()) | pods[port]
        for port in new:
            for peer in (p for p, theirs in self.released.items() if theirs == owner):
                if self.hosts[port].group == self.hosts[peer].group:
                    self.promised |= {(port, peer, ip) for ip in self.in_use[peer]}
                    self.promised |= {(peer, port, ip) for ip in self.in_use[port]}
        if new:
            self.check_reach()
        return bool(new)

    def acl_of(self, twin):
        programmed = twin.programmed()
        return programmed.get("ACL_TABLE", {}), programmed.get("ACL_RULE", {})

    def routes_of(self, twin):
        """Each port and address to which the switch delivers, by a subnet or by a neighbour."""
        subnets = (key.split("|") for key in twin.interfaces.addresses)
        routes = {(name, host_at(address)) for name, address in subnets}
        ports = {port.name: port for port in self.ports[twin.name]}
        return {
            (ports[name], ip) for name, ip in routes | twin.interfaces.neighbours if name in ports
        }

    def rules_on(self, port):
        """For each table, the rules that RoCE from the port may meet, from the top."""
        tables, found = self.acls[port.switch]
        applying = defaultdict(list)
        for key, rule in sorted(found.items(), key=lambda rule: -int(rule[1]["PRIORITY"])):
            table, name = key.split("|")
            if (
                name.startswith("RW_")
                and port.name in tables[table].get("ports", ())
                and port.name in rule.get("IN_PORTS", port.name).split(",")
                and all(rule.get(field, value) == value for field, value in ROCE.items())
            ):
                everywhere = "::/0" if rule.get("IP_TYPE") == "IPV6ANY" else "0.0.0.0/0"
                source, destination = (
                    rule.get(field) or rule.get(f"{field}V6", everywhere)
                    for field in ("SRC_IP", "DST_IP")
                )
                owner = rule["PACKET_ACTION"] == "FORWARD" and name[3:].rpartition("_")[0]
                applying[table].append(
                    (source if source != everywhere else None, destination, owner)
                )
        return [*applying.values()]

    def flows_through(self, switch):
        """Each (source, destination, address) that the ASIC may forward, and under whose rule.

        A sender forges any source, and between two tables a permit may win. A service's answer
        goes to the address that asked, so that is a flow too.
        """
        routes, flows = set().union(*self.routes.values()), {}
        for source in self.ports[switch]:
            tables = self.applying[source] = self.rules_on(source)
            self.conditions[source] = {}
            for destination, ip in routes:
                permits, is_dropped = set(), False
                for rules in tables:
                    for _, prefix, owner in rules:
                        if holds(prefix, ip) and not owner:
                            is_dropped = True
                            break
                        permits |= {owner} if holds(prefix, ip) else set()
                    permits |= {
                        owner for checked, _, owner in rules if checked and holds(checked, ip)
                    }
                if permits or not is_dropped:
                    flows[source, destination, ip] = permits
        return flows

    def passes(self, port, source, ip):
        """Whether an honest packet is sure to: between two tables a drop may win."""
        if (source, ip) not in self.conditions[port]:
            winners = (
                next((o for s, d, o in rules if holds(d, ip) and (not s or holds(s, source))), True)
                for rules in self.applying[port]
            )
            self.conditions[port][source, ip] = all(winners)
        return self.conditions[port][source, ip]

    def reaches(self, port, ip):
        sources = (own for own in self.in_use[port] if (":" in own) == (":" in ip))
        return all(self.passes(port, source, ip) for source in sources)

    def check(self, twin):
        name, acl, routes = twin.name, self.acl_of(twin), self.routes_of(twin)
        changed = (
            [*self.twins] if routes != self.routes[name] else [name] * (acl != self.acls[name])
        )
        self.acls[name], self.routes[name] = acl, routes
        if changed:
            self.flows |= {switch: self.flows_through(switch) for switch in changed}
            self.check_reach()
        if twin.flaps:
            raise Broken(f"invariant 3: {name} flapped {twin.flaps}")
        for table in twin.config | self.last[name]:
            now, first = twin.config.get(table, {}), self.first[name].get(table, {})
            if now != self.last[name].get(table) and not_ours(table, now) != not_ours(table, first):
                raise Broken(f"invariant 4: {name} lost or changed an entry that is not ours")
        self.last[name] = twin.config

    def check_reach(self):
        owners = defaultdict(set, {port: {owner} for port, owner in self.released.items()})
        for flows in self.flows.values():
            for (source, destination, _), permitted_by in flows.items():
                ends = {source, destination}
                if not permitted_by or any(not ends <= self.ever[owner] for owner in permitted_by):
                    raise Broken(
                        f"invariant 1: {source} reaches {destination}, which nobody asked for"
                    )
                for port in ends:
                    owners[port] |= permitted_by
        for port, found in owners.items():
            if len(found) > 1:
                raise Broken(f"invariant 1: {port} is joined to {sorted(found)} at once")
        for source, destination, ip in self.promised:
            is_routed = (source, destination, ip) in self.flows[source.switch]
            if not (is_routed and self.reaches(source, ip)):
                raise Broken(f"invariant 2: {source} lost {destination} at {ip}")
        for port, ip in itertools.product(self.released, self.services):
            if not self.reaches(port, ip):
                raise Broken(f"invariant 2: {port} lost its service at {ip}")
