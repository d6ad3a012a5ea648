"""Judges each state of the twins by the pods that are running. It asks the operator nothing.

It learns of pods as a validating webhook, so it sees a release before that is stored, and a pod's
end before the operator can. A watch would be late, and an early release would look timely.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations, permutations, product
from time import monotonic, strftime
from typing import NamedTuple

from railwright.lab.cluster.nodes import ENDED, is_held
from railwright.lab.twin.config import items
from railwright.lab.twin.packets import is_deny_rule, is_within
from tests.fabrics import host_rules
from tests.witness import host_address, let_in

EVERY_HOST = "10.128.0.0/9"


@dataclass(frozen=True)
class Owner:
    name: str
    prefix: str | None = None
    vrf: str = ""


class Running(NamedTuple):
    node: str
    owner: Owner | None
    """None for a pod of no Tenant, which may reach no one."""
    is_served: bool
    """Whether it was promised its owner's other ports."""


class FieldError(NamedTuple):
    what: str
    leaves: frozenset[str]
    """Those whose state it rests on."""
    victims: frozenset[str] = frozenset()
    """For a cut, the two pods. It harms them only if their releases were stored."""


@dataclass
class Reboot:
    """What a leaf boots into is not the operator's doing, until it has had the chance to see it."""

    stale: set[tuple[str, str]] = field(default_factory=set)
    """The entries that it booted with, and did not have before."""
    is_known: bool = False
    """Whether the operator has read it, and what it had decided before then has arrived."""
    is_exposed: bool = False
    exposed_until: float = 0.0


class Witness:
    def __init__(self, topology, twins, prefixes):
        self.owners = {}
        """Of each job, by name. Whoever submits one says."""
        self.deleted = set()
        """The owners whose Tenant's deletion was asked for. Their new pods may get nothing."""
        self.reboots = {}
        """By leaf, from its shutdown until it is repaired."""
        self.violations = []
        self.seen = Counter()
        self.on_release = lambda: None
        self._topology, self._twins = topology, twins
        self._addresses = {
            port: {p: host_address(topology.ports[port].addresses[0], p) for p in (None, *prefixes)}
            for port in topology.hosts
        }
        self._places = {
            ip: (port, prefix)
            for port, ips in self._addresses.items()
            for prefix, ip in ips.items()
        }
        self._running, self._released, self._reported = {}, set(), set()
        self._last_owner, self._ended = {}, set()
        self._unstored, self._cuts_in_doubt = set(), []
        """The pods whose release may yet die with its leader, and the cuts that await them."""
        self._entitled = defaultdict(set)
        """For each node, the owner last released on it, and those bound to it since."""
        self._let_in, self._named = {}, {}
        for twin in twins.values():
            twin.on_move = self._on_move
            self._on_move(twin)

    def report(self, violation, when=""):
        if violation not in self._reported:
            self._reported.add(violation)
            self.violations.append(f"{strftime('%X')} {when}{violation}")

    def _on_move(self, twin):
        self.seen["switch states"] += 1
        programmed, everywhere = twin.programmed(), tuple(self._places)
        for port in self._topology.host_ports(twin.name):
            sources = tuple(self._addresses[port].values())
            self._let_in[port] = let_in(programmed, port.name, sources, everywhere)
        self._named[twin.name] = {
            (port, key.partition("|RW_")[2].rpartition("_")[0])
            for config in (twin.config, programmed)
            for key, rule in host_rules(config).items()
            for port in self._ports_in(twin.name, rule)
        }
        self._judge(f"after a move on {twin.name}")

    def _judge(self, when):
        faults = set(self._errors())
        for fault in faults:
            if not fault.leaves.isdisjoint(self.reboots):
                continue
            if in_doubt := self._unstored & fault.victims:
                self._cuts_in_doubt.append((in_doubt, fault.what, f"{when}: "))
            else:
                self.report(fault.what, f"{when}: ")
        for leaf, reboot in self.reboots.items():
            if reboot.is_exposed:
                reboot.exposed_until = monotonic()
            reboot.is_exposed = any(leaf in fault.leaves for fault in faults)

    def is_repaired(self, leaf):
        """A stale entry may stay only where a running job could have it as its own."""
        self._judge("at rest")
        twin, reboot = self._twins[leaf], self.reboots[leaf]
        kept = reboot.stale & (entries_of(twin.config) | entries_of(twin.programmed()))
        rules = twin.programmed().get("ACL_RULE", {}) | twin.config["ACL_RULE"]
        ports = {port.name: port for port in self._topology.host_ports(leaf)}
        nodes = set()
        for table, key in kept:
            if table == "ACL_RULE":
                nodes.update(map(self._node, self._ports_in(leaf, rules[key])))
            else:
                nodes.add(self._node(ports[key.partition("|")[0]]))
        return not reboot.is_exposed and nodes <= {pod.node for pod in self._running.values()}

    def _node(self, port):
        return self._topology.hosts[port].node

    def _ports_in(self, switch, rule):
        """Each that a permit leads from, or to by the port's own subnet.

        One to every host names none of them: it relies on a VRF, which `_leaks` follows.
        """
        if not is_deny_rule(rule):
            sources, destinations = items(rule["IN_PORTS"]), rule["DST_IP"]
            names_ports = destinations != EVERY_HOST
            for port, addresses in self._addresses.items():
                is_source = port.switch == switch and port.name in sources
                if is_source or (names_ports and is_within(addresses[None], destinations)):
                    yield port

    def _errors(self):
        yield from self._shared_ports()
        yield from self._leaks()
        yield from self._cuts()

    def _shared_ports(self):
        owners = defaultdict(list)
        for leaf, named in self._named.items():
            for port, owner in named:
                owners[port].append((owner, leaf))
        for port, places in owners.items():
            for (one, here), (other, there) in combinations(sorted(places), 2):
                if one != other:
                    what = f"cross-owner permit: {port} is in rules of {one} and {other}"
                    yield FieldError(what, frozenset({here, there}))

    def _leaks(self):
        """With any source address that the port could ever have, since a host can forge one."""
        for port, packets in self._let_in.items():
            for destination in {destination for _, destination in packets}:
                far, prefix = self._places[destination]
                ends = self._node(port), self._node(far)
                if ends[0] == ends[1] or not self._are_linked(port, far):
                    continue
                if not self._share_a_vrf(port, far):
                    continue
                if not self._delivers(far, prefix, to_a_neighbour=True):
                    continue
                rests_on_far = prefix or self._vrf(far)
                leaves = frozenset({port.switch, far.switch if rests_on_far else port.switch})
                for (node, peer), pod in product(permutations(ends), self._running.values()):
                    if pod.node == node and pod.owner not in self._entitled[peer]:
                        who = pod.owner.name if pod.owner else "a pod of no Tenant"
                        yield FieldError(
                            f"{who} runs on {node}, and is open to another's {peer}", leaves
                        )

    def _cuts(self):
        served = {uid: pod for uid, pod in self._running.items() if pod.is_served}
        for uid, (node, owner, _) in served.items():
            yield from self._cuts_from_vrf(uid, node, owner) if owner.vrf else ()
        for pair in permutations(served, 2):
            (node, owner, _), (peer, other, _) = map(served.get, pair)
            if owner != other or node == peer or owner.vrf:
                continue
            for port, far in product(self._topology.nodes[node], self._topology.nodes[peer]):
                if not self._are_linked(port, far):
                    continue
                what = f"{owner.name} runs on {node}, which cannot reach its own {peer}"
                packet = self._addresses[port][owner.prefix], self._addresses[far][owner.prefix]
                if packet not in self._let_in[port]:
                    yield FieldError(what, frozenset({port.switch}), frozenset(pair))
                if not self._delivers(far, owner.prefix):
                    yield FieldError(what, frozenset({far.switch}), frozenset(pair))

    def _cuts_from_vrf(self, uid, node, owner):
        """In a VRF each port depends on its own leaf alone, and on no other job of its tenant."""
        for port in self._topology.nodes[node]:
            source = self._addresses[port][owner.prefix]
            packets = {(source, ips[owner.prefix]) for ips in self._addresses.values()}
            is_let_in = packets <= self._let_in[port] and self._vrf(port) == owner.vrf
            if not (is_let_in and self._delivers(port, owner.prefix)):
                what = f"{owner.name} runs on {node}, and {port} is cut off from {owner.vrf}"
                yield FieldError(what, frozenset({port.switch}), frozenset({uid}))

    def _vrf(self, port):
        """As the ASIC has it, or None if the port routes nothing."""
        interface = self._twins[port.switch].asic.interfaces.get(port.name)
        return interface and interface.vrf

    def _share_a_vrf(self, port, far):
        return self._vrf(port) is not None and self._vrf(port) == self._vrf(far)

    def _are_linked(self, *ports):
        return len({self._topology.switches[port.switch].spec.plane for port in ports}) == 1

    def _delivers(self, port, prefix, *, to_a_neighbour=False):
        """Whether the port's leaf sends it packets for its address in that prefix."""
        kernel, ip = self._twins[port.switch].interfaces, self._addresses[port][prefix]
        has_subnet = f"{port.name}|{host_address(ip)}/31" in kernel.addresses
        is_leaving = to_a_neighbour and (not prefix or self._is_in_asic(port, ip))
        return has_subnet or is_leaving or (to_a_neighbour and (port.name, ip) in kernel.neighbours)

    def _is_in_asic(self, port, ip):
        """Whether a route in a tenant's VRF has outlasted the port's address."""
        hops = self._twins[port.switch].asic.next_hops(port.name, ip) if self._vrf(port) else ()
        return any(hop.interface == port.name for hop in hops)

    def on_pod_request(self, request):
        name, old, pod = request["name"], request["oldObject"], request["object"]
        owner = self.owners[name.rpartition("-")[0]]
        if request["operation"] == "CREATE":
            self.seen["bindings"] += 1
            self._entitled[pod["target"]["name"]].update([owner] if owner else [])
            return
        pod, uid = pod or old, old["metadata"]["uid"]
        phase, is_release = pod["status"]["phase"], is_held(old) and not is_held(pod)
        if uid in self._unstored:
            self._settle_release(uid, was_stored=not is_held(old))
        # A release may die with its leader, or be withdrawn before the pod has started. A kubelet
        # starts nothing in a pod that is being deleted.
        is_stopped = is_held(pod) or (is_release and "deletionTimestamp" in old["metadata"])
        if phase in ENDED:
            self._ended.add(uid)
        # The API server shows a request that loses a race with the pod as it was before.
        if uid in self._ended or (is_stopped and phase == "Pending"):
            self.seen["withdrawals"] += is_held(pod) and not is_held(old)
            self._running.pop(uid, None)
        elif phase == "Running" and uid not in self._released:
            self.report(f"early start: {name} runs, and was never held")
        elif is_release or (phase == "Running" and uid not in self._running):
            self._unstored |= {uid} if is_release and phase == "Pending" else set()
            self._on_release(name, uid, pod["spec"]["nodeName"], owner)

    def _settle_release(self, uid, *, was_stored):
        """The next request about a pod shows what became of its release."""
        self._unstored.remove(uid)
        self.seen["releases that were not stored"] += not was_stored
        cuts = [cut for cut in self._cuts_in_doubt if was_stored or uid not in cut[0]]
        self._cuts_in_doubt = [(pods - {uid}, *cut) for pods, *cut in cuts if pods - {uid}]
        for pods, what, when in cuts:
            if pods == {uid}:
                self.report(what, when)

    def _on_release(self, name, uid, node, owner):
        self.seen["releases of no Tenant's pods"] += not owner and uid not in self._released
        self._released.add(uid)
        self.seen["releases"] = len(self._released)
        self.seen["handovers"] += self._last_owner.get(node, owner) != owner
        before, is_served = set(self._errors()), bool(owner) and owner not in self.deleted
        self._running[uid] = Running(node, owner, is_served)
        self._entitled[node], self._last_owner[node] = {owner} - {None}, owner
        faults = set(self._errors()) - before
        for port in self._topology.nodes[node] if is_served else ():
            if port not in {port for port, _ in self._named[port.switch]}:
                faults.add(FieldError(f"no permit has {port}", frozenset({port.switch})))
            if owner.prefix:
                self._twins[port.switch].hear(port.name, self._addresses[port][owner.prefix])
        unknown = {leaf for leaf, reboot in self.reboots.items() if not reboot.is_known}
        for fault in faults:
            if fault.leaves.isdisjoint(unknown):
                self.report(f"early release of {name}: {fault.what}")
        self.on_release()


def entries_of(config):
    """Those that jobs can bring: permits, addresses in a tenant's prefix, and `port|VRF`."""
    interfaces = config.get("INTERFACE", {}).items()
    names = [key for key, _ in interfaces if "|10.20" in key]
    names += [f"{key}|{entry['vrf_name']}" for key, entry in interfaces if "vrf_name" in entry]
    return {("ACL_RULE", key) for key in host_rules(config)} | {("INTERFACE", n) for n in names}
