"""The invariants, checked after every move and every step of a switch's daemons.

It shares no code with the product: it pushes one address at a time through the rules, and
then through the VRF that the ASIC has its port in.
"""

import itertools
from collections import defaultdict

from tests.planner.forwarding import Router, holds, host_at

TENANTS_SPACE = ("10.200.0.0/14", "fd00:0:c8::/48")
ROUTED = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")
NETWORKS, PROTECTED = "BGP_GLOBALS_AF_NETWORK", "10.128.0.0/9"
ANCHORS = "|192.0.0.25"
TAGS = (".101", ".102")
ROCE = {"IP_PROTOCOL": "17", "L4_DST_PORT": "4791"}


class Broken(AssertionError):
    """An invariant does not hold."""


def of_version(addresses, ip):
    return [address for address in addresses if (":" in address) == (":" in ip)]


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
        if not key.startswith("RW_") and not (name in ROUTED and is_prefix_address(key))
    }


def without_vrfs(name, table):
    """Leaves out the tenants' VRFs, and what carries them or leaks routes to and from them."""

    def is_ours(key, entry):
        is_link = name == "VLAN_SUB_INTERFACE" and key.partition("|")[0].endswith(TAGS)
        is_advertised = name == NETWORKS and holds(PROTECTED, host_at(key.rpartition("|")[2]))
        return is_link or is_advertised or ANCHORS in key or "Vrf" in f"{key}{entry}"

    unbound = {
        key: {field: value for field, value in entry.items() if field != "vrf_name"}
        for key, entry in table.items()
    }
    return {key: entry for key, entry in unbound.items() if not is_ours(key, entry)}


class InvariantChecker:
    def __init__(self, topology, twins, services=(), *, has_vrfs=False):
        """`services` has addresses that every released pod must reach."""
        self.services, self.applying, self.conditions = services, {}, {}
        self.topology, self.hosts, self.twins = topology, topology.hosts, twins
        self.has_vrfs, self.is_managed = has_vrfs, topology.fabric.spec.underlay == "Managed"
        self.ports = {name: [p for p in self.hosts if p.switch == name] for name in twins}
        self.released = {}
        """The owner of each port on which a pod may be running."""
        self.in_use = {}
        """The addresses that those pods have."""
        self.served = {}
        """The addresses from which they use the services."""
        self.promised = set()
        """Each source, destination and address that was released, and has kept its owner since."""
        self.ever = defaultdict(set)
        self.first = {name: twin.config for name, twin in twins.items()}
        self.last = dict(self.first)
        self.acls = {name: self.acl_of(twin) for name, twin in twins.items()}
        self.routers = {name: Router(twin, self.ports[name]) for name, twin in twins.items()}
        self.sharing = {
            port: {
                p
                for p in self.ports[port.switch]
                if self.names_of(p)[-1] == self.names_of(port)[-1]
            }
            for port in self.hosts
        }
        """The ports of each port's interface."""
        self.follow_routes()
        self.flows = {name: self.flows_through(name) for name in twins}
        for twin in twins.values():
            twin.on_move = self.check

    def on_claims(self, claims):
        owners = {port: claim.owner for claim in claims for port in claim.ports}
        for port, owner in owners.items():
            self.ever[owner].add(port)
        self.released = {p: owner for p, owner in self.released.items() if owners.get(p) == owner}
        self.keep_promises_to(self.released)

    def keep_promises_to(self, ports):
        """Any other port is promised nothing until it is released again."""
        kept = self.in_use.keys() & ports
        self.in_use = {port: ips for port, ips in self.in_use.items() if port in kept}
        self.served = {port: ips for port, ips in self.served.items() if port in kept}
        self.promised = {flow for flow in self.promised if kept >= {*flow[:2]}}

    def on_release(self, owner, pods, served=None, peers=None):
        """`pods` has each port's addresses. Returns whether any is new.

        By default the services answer those addresses, and all the owner's ports are peers.
        """
        new = [port for port, ips in pods.items() if not ips <= self.in_use.get(port, set())]
        for port in new:
            self.released[port] = owner
            self.in_use[port] = self.in_use.get(port, set()) | pods[port]
            self.served[port] = self.served.get(port, set()) | (served or pods)[port]
        for port in new:
            for peer in (p for p in self.in_use if self.released[p] == owner):
                is_peer = peers is None or peer in peers or self.vrfs[peer] == self.vrfs.get(port)
                if is_peer and self.hosts[port].group == self.hosts[peer].group:
                    self.promised |= {(port, peer, ip) for ip in self.in_use[peer]}
                    self.promised |= {(peer, port, ip) for ip in self.in_use[port]}
        if new:
            self.check_reach()
        return bool(new)

    def acl_of(self, twin):
        programmed = twin.programmed()
        return programmed.get("ACL_TABLE", {}), programmed.get("ACL_RULE", {})

    def follow_routes(self):
        found = [router.forwarding for router in self.routers.values()]
        self.vrfs = {port: vrf for each in found for port, vrf in each.vrfs.items()}
        self.may_deliver = set().union(*(each.may_deliver for each in found))
        self.delivers = defaultdict(set)
        """The ports to which each VRF and address lead."""
        for vrf, port, ip in (route for each in found for route in each.delivers):
            self.delivers[vrf, ip].add(port)

    def names_of(self, port):
        return self.routers[port.switch].interfaces[port]

    def vrfs_towards(self, source, ip):
        """The VRFs in which a packet may be looked up: its port's, and any that a route leaks to."""
        own, leaks = self.vrfs.get(source), self.routers[source.switch].forwarding.leaks
        return {own, *(into for vrf, prefix, into in leaks if vrf == own and holds(prefix, ip))}

    def carries(self, vrf, here, there):
        """Whether a VRF joins two leaves. An External underlay's site promises that it does."""
        if here == there or not (vrf and self.is_managed):
            return True
        return not self.spines_of(vrf, here).isdisjoint(self.spines_of(vrf, there))

    def spines_of(self, vrf, leaf):
        links = [port for port in self.topology.switches[leaf].spec.ports if port.peer.switch]
        return {
            port.peer.switch
            for port in links
            if (vrf, port.name) in self.routers[leaf].forwarding.links
            and (vrf, port.peer.port) in self.routers[port.peer.switch].forwarding.links
        }

    def rules_on(self, port):
        """For each table, the rules that RoCE from the port may meet, from the top."""
        tables, found = self.acls[port.switch]
        applying = defaultdict(list)
        for key, rule in sorted(found.items(), key=lambda rule: -int(rule[1]["PRIORITY"])):
            table, name = key.split("|")
            if (
                name.startswith("RW_")
                and not {*self.names_of(port)}.isdisjoint(tables[table].get("ports", ()))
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
        goes to the address that asked, so that is a flow too. A VLAN bridges without routing.
        """
        flows, has_leaks = {}, bool(self.routers[switch].forwarding.leaks)
        for source in self.ports[switch]:
            tables, own = self.rules_on(source), self.vrfs.get(source)
            if tables != self.applying.get(source):
                self.applying[source], self.conditions[source] = tables, {}
            bridged = self.sharing[source] - {source}
            for vrf, destination, ip in self.may_deliver:
                is_led = vrf == own or destination in bridged
                if is_led or (has_leaks and vrf in self.vrfs_towards(source, ip)):
                    permits = self.permits_towards(source, ip)
                else:
                    permits = self.answered(source, ip) if vrf == "" and own else None
                if permits is not None:
                    flows[source, destination, ip] = permits | flows.get(
                        (source, destination, ip), set()
                    )
        return flows

    def permits_towards(self, source, ip):
        """The owners whose rules let a packet or its answer pass, or None if all are dropped."""
        if ip not in (known := self.conditions[source]):
            permits, is_dropped = set(), False
            for rules in self.applying[source]:
                for _, prefix, owner in rules:
                    if holds(prefix, ip) and not owner:
                        is_dropped = True
                        break
                    permits |= {owner} if holds(prefix, ip) else set()
                permits |= {owner for checked, _, owner in rules if checked and holds(checked, ip)}
            known[ip] = permits if permits or not is_dropped else None
        return known[ip]

    def answered(self, source, ip):
        """The owners whose rules let a port ask a service from this address, or None."""
        rules = itertools.chain(*self.applying[source])
        return {
            owner
            for checked, prefix, owner in rules
            if checked and holds(checked, ip) and any(holds(prefix, s) for s in self.services)
        } or None

    def passes(self, port, source, ip):
        """Whether an honest packet is sure to: between two tables a drop may win."""
        if (source, ip) not in self.conditions[port]:
            winners = (
                next((o for s, d, o in rules if holds(d, ip) and (not s or holds(s, source))), True)
                for rules in self.applying[port]
            )
            self.conditions[port][source, ip] = all(winners)
        return self.conditions[port][source, ip]

    def reaches(self, source, destination, ip):
        vrf = self.vrfs.get(source)
        ends = self.delivers[vrf, ip]
        return (
            destination in ends
            and ends <= self.sharing[destination]
            and self.carries(vrf, source.switch, destination.switch)
            and all(self.passes(source, own, ip) for own in of_version(self.in_use[source], ip))
        )

    def is_served(self, port, ip):
        """An External underlay's site leaks its own services."""
        sources = of_version(self.served[port], ip)
        if sources and self.is_managed and self.vrfs.get(port):
            is_answered = all(port in self.delivers["", source] for source in sources)
            if not (is_answered and "" in self.vrfs_towards(port, ip)):
                return False
        return all(self.passes(port, source, ip) for source in sources)

    def check(self, twin):
        name, acl = twin.name, self.acl_of(twin)
        changed = [name] * (acl != self.acls[name])
        self.acls[name] = acl
        if self.routers[name].follow():
            self.follow_routes()
            changed = [*self.twins]
        if changed:
            self.flows |= {switch: self.flows_through(switch) for switch in changed}
            self.check_reach()
        if twin.flaps:
            raise Broken(f"invariant 3: {name} flapped {twin.flaps}")
        for table in twin.config | self.last[name]:
            if twin.config.get(table, {}) != self.last[name].get(table):
                self.check_foreign(twin, table, may_be_moving=self.has_vrfs)
        self.last[name] = twin.config

    def check_foreign(self, twin, table, *, may_be_moving):
        """A host's interface is absent in the middle of a move."""
        configs = twin.config, self.first[twin.name]
        now, first = (not_ours(table, config.get(table, {})) for config in configs)
        if self.has_vrfs:
            now, first = without_vrfs(table, now), without_vrfs(table, first)
        if may_be_moving and table in ROUTED:
            hosts = {name for port in self.ports[twin.name] for name in self.names_of(port)}
            # The GCU adds and removes an entry's fields one at a time.
            first = {
                key: now[key] if is_host and now[key].items() <= entry.items() else entry
                for key, entry in first.items()
                if not (is_host := key.partition("|")[0] in hosts) or key in now
            }
        if now != first:
            raise Broken(f"invariant 4: {twin.name} lost or changed what is not ours in {table}")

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
            if not self.reaches(source, destination, ip):
                raise Broken(f"invariant 2: {source} lost {destination} at {ip}")
        for port, ip in itertools.product(self.served, self.services):
            if not self.is_served(port, ip):
                raise Broken(f"invariant 2: {port} lost its service at {ip}")
