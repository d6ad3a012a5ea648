"""The real Planner against twins, with every race chosen by a seeded die instead of a clock.

The checks share no code with the product: they push one address at a time through the rules.
"""

import functools
import ipaddress
from collections import Counter, defaultdict
from dataclasses import dataclass
from random import Random

from railwright.api.profile import TrafficProfile
from railwright.compiler.render import render
from railwright.lab.twin import PendingSet, SetOps, TwinSwitch
from railwright.plan.model import Observed, Ready, Record, Unknown
from railwright.plan.planner import Planner
from tests.fabrics import claim, load

OWNERS = ("red", "red", "blue", "blue", "green_a", "green_b")
FOREIGN = {
    ("ACL_TABLE", "SITE"): {"type": "L3", "stage": "ingress", "ports": ["Ethernet0"]},
    ("ACL_RULE", "SITE|NO_TELNET"): {"PRIORITY": "9", "PACKET_ACTION": "DROP", "L4_DST_PORT": "23"},
    ("SCHEDULER", "site"): {"type": "WRR", "weight": "3"},
}


class Broken(AssertionError):
    """An invariant does not hold."""


def set_ops(change):
    def of(kind):
        return [(op.escaped, op.value) for op in change.patch if op.op == kind]

    return SetOps([path for path, _ in of("remove")], of("replace"), of("add"))


def acl_status(twin):
    return {
        name: entry["status"]
        for table in twin.read_state().values()
        for name, entry in table.items()
    }


def not_ours(config):
    return {
        (t, k): e
        for t, table in config.items()
        for k, e in table.items()
        if not k.startswith("RW_")
    }


@functools.cache
def holds(prefix, address):
    return ipaddress.ip_interface(address).ip in ipaddress.ip_network(prefix)


@dataclass
class Flight:
    """A Set between its sending and its end."""

    switch: str
    ops: SetOps
    pending: PendingSet | None = None
    late: bool = False


@dataclass
class Writer:
    """What the rollout's writer remembers, in steps small enough to interleave."""

    may_land: bool = False
    error: str = ""
    flight: Flight | None = None
    config: dict | None = None
    must_read: bool = True


class Simulation:
    def __init__(self, documents, seed, *, operator=True):
        self.die = Random(seed)
        self.operator = operator
        inputs = load(documents)
        self.topology = inputs.topologies["f"]
        self.profiles = [None, *inputs.resources.all(TrafficProfile)]
        self.twins = {}
        for name, config in render(self.topology, {}):
            version = self.topology.switches[name].spec.sonic_version
            twin = TwinSwitch(name, config, version, auto_program=False, shuffle=self.die)
            for (table, key), entry in FOREIGN.items():
                twin.load(table, key, entry)
            twin.catch_up()
            twin.on_move = self.check
            self.twins[name] = twin
        self.foreign = {name: not_ours(twin.config) for name, twin in self.twins.items()}
        self.claims, self.records, self.network, self.unreachable = {}, {}, [], set()
        self.released = {}
        """The owner of each port on which a pod may be running."""
        self.promised = set()
        """Pairs of released ports, both of which have stayed with their owner since."""
        self.ever = defaultdict(set)
        self.counts = Counter()
        self.flows = {name: self.flows_through(twin) for name, twin in self.twins.items()}
        self.start_planner(inherited=False)

    def start_planner(self, *, inherited):
        self.counts["planners"] += 1
        first_token = 10_000 * self.counts["planners"]
        self.planner = Planner(self.topology, operator=self.operator, first_token=first_token)
        self.writers = {target: Writer(may_land=inherited) for target in self.topology.targets}
        for key, record in self.records.items():
            self.planner.record(key, record)
        self.planner.claim_all(self.claims)
        # A switch is planned for only when the Planner says it is dirty, as in the rollout.
        self.dirty = set(self.writers)

    # What jobs do.

    def free_nodes(self):
        taken = {port for held in self.claims.values() for port in held.ports}
        nodes = self.topology.nodes.items()
        return [int(name[1:]) for name, ports in nodes if taken.isdisjoint(ports)]

    def nodes_of(self, key):
        return sorted({int(self.topology.hosts[port].node[1:]) for port in self.claims[key].ports})

    def some(self, items):
        return self.die.sample(items, self.die.randint(1, min(len(items), 3))) if items else []

    def set_claim(self, key, new):
        self.claims.pop(key, None)
        if new:
            self.claims[key] = new
            self.ever[new.owner] |= new.ports
        owners = {port: held.owner for held in self.claims.values() for port in held.ports}
        self.released = {p: owner for p, owner in self.released.items() if owners.get(p) == owner}
        self.promised = {pair for pair in self.promised if all(p in self.released for p in pair)}
        self.dirty |= self.planner.claim(key, new)

    def start(self, nodes=None):
        if nodes := nodes or self.some(self.free_nodes()):
            self.counts["starts"] += 1
            key, profile = f"job-{self.counts['starts']:04}", self.die.choice(self.profiles)
            self.set_claim(key, claim(self.topology, self.die.choice(OWNERS), nodes, profile, key))

    def end(self):
        if self.claims:
            self.set_claim(self.die.choice(sorted(self.claims)), None)

    def resize(self):
        if self.claims:
            key = self.die.choice(sorted(self.claims))
            old, nodes = (
                self.claims[key],
                self.some(self.nodes_of(key)) + self.some(self.free_nodes())[1:],
            )
            self.counts["resizes"] += 1
            self.set_claim(key, claim(self.topology, old.owner, nodes, old.profile, old.since))

    def hand_over(self):
        if self.claims:
            key = self.die.choice(sorted(self.claims))
            nodes = self.nodes_of(key)
            self.counts["handovers"] += 1
            self.set_claim(key, None)
            self.start(nodes)

    # What the operator does.

    def record(self):
        keys = sorted(self.claims.keys() | self.records.keys()) if self.operator else []
        for key in self.die.sample(keys, min(len(keys), 2)):
            self.records.pop(key, None)
            if record := self.planner.to_record(key):
                assert isinstance(record, Record)
                self.records[key] = record
            self.dirty |= self.planner.record(key, record)

    def release(self):
        hosts = self.topology.hosts
        for key, held in self.claims.items():
            if isinstance(self.planner.status(key), Ready):
                new = [port for port in held.ports if port not in self.released]
                self.counts["releases"] += bool(new)
                self.released |= dict.fromkeys(new, held.owner)
                peers = [port for port, owner in self.released.items() if owner == held.owner]
                pairs = [(a, b) for a in new for b in peers if hosts[a].group == hosts[b].group]
                self.promised |= {*pairs, *(pair[::-1] for pair in pairs)}
        self.check_reach()

    def write(self):
        target = self.die.choice(sorted(self.writers))
        writer, twin = self.writers[target], self.twins[target.switch]
        if writer.flight:
            if writer.flight.pending and writer.flight.pending.done:
                writer.error = str(writer.flight.pending.error or "")
                writer.flight = None
        elif target.switch in self.unreachable:
            writer.config, writer.must_read = None, True
            self.planner.observe(target, Unknown("unreachable"))
        elif writer.config is not None:
            observed = Observed(writer.config, acl_status(twin), writer.may_land, writer.error)
            self.dirty |= self.planner.observe(target, observed)
            self.writers[target] = Writer(must_read=False)
        elif not writer.must_read and target in self.dirty:
            self.dirty.remove(target)
            if change := self.planner.begin(target):
                writer.flight, writer.must_read = Flight(target.switch, set_ops(change)), True
                self.network.append(writer.flight)
        else:
            view = self.planner.views[target.switch]
            if view.paused:
                self.planner.retry(target)
                self.dirty.add(target)
            elif writer.must_read or view.is_programming:
                writer.config = twin.read_config()
            else:
                assert self.planner.peek(target) is None, f"{target} has work but was not dirty"

    # What the network and the switches do.

    def deliver(self, *, late=False, fail_after=None):
        if flights := [flight for flight in self.network if flight.late == late]:
            flight = self.die.choice(flights)
            self.network.remove(flight)
            self.counts["late Sets"] += late
            self.counts["partial Sets"] += fail_after is not None
            flight.pending = self.twins[flight.switch].submit(flight.ops, fail_after=fail_after)

    def deliver_late(self):
        self.deliver(late=True)

    def deliver_to_fail(self):
        self.deliver(fail_after=self.die.randint(0, 3))

    def time_out(self):
        if waiting := [writer for _, writer in sorted(self.writers.items()) if writer.flight]:
            writer = self.die.choice(waiting)
            writer.flight.late = True
            writer.flight, writer.may_land, writer.error = None, True, "no answer"

    def crash(self):
        for flight in self.network:
            flight.late = True
        self.start_planner(inherited=True)

    def cut_off(self):
        self.unreachable = set() if self.unreachable else {self.die.choice(sorted(self.twins))}

    def move(self):
        self.twins[self.die.choice(sorted(self.twins))].step()

    def program(self):
        self.twins[self.die.choice(sorted(self.twins))].program()

    def run(self, steps):
        progress = {self.write: 400, self.move: 250, self.program: 200, self.deliver: 60}
        progress |= {self.record: 40, self.release: 25}
        jobs = {self.start: 1.2, self.end: 0.5, self.resize: 1, self.hand_over: 1}
        trouble = {self.deliver_to_fail: 5, self.time_out: 3, self.deliver_late: 2}
        trouble |= {self.crash: 0.3, self.cut_off: 0.3}
        self.act(progress | jobs | trouble, steps)
        self.unreachable = set()
        for _ in range(100):
            self.act(progress | {self.deliver_late: 5}, 200)
            if self.is_converged():
                return
        verdicts = [self.planner.switch_status(target) for target in self.writers]
        raise AssertionError(
            f"never converged: {verdicts} {[*map(self.planner.status, self.claims)]}"
        )

    def act(self, weights, steps):
        for action in self.die.choices(list(weights), list(weights.values()), k=steps):
            action()

    def is_converged(self):
        verdicts = [
            *map(self.planner.switch_status, self.writers),
            *map(self.planner.status, self.claims),
        ]
        records = {key: Record(held.owner, held.ports) for key, held in self.claims.items()}
        return (
            not self.network
            and not any(twin.has_checkpoint for twin in self.twins.values())
            and all(isinstance(verdict, Ready) for verdict in verdicts)
            and (self.records == records or not self.operator)
        )

    # The invariants.

    def flows_through(self, twin):
        """Each (source, destination, address) that the ASIC forwards, and under whose rule."""
        config, ports = twin.programmed(), self.topology.ports
        rules = [
            (name.split("|"), rule)
            for name, rule in sorted(
                config["ACL_RULE"].items(), key=lambda r: -int(r[1]["PRIORITY"])
            )
            if name.startswith("RW_")
        ]
        flows = {}
        for source in (port for port in self.topology.hosts if port.switch == twin.name):
            applying = [
                (name, rule)
                for (table, name), rule in rules
                if source.name in config["ACL_TABLE"][table]["ports"]
                and source.name in rule.get("IN_PORTS", source.name).split(",")
            ]
            for destination in self.topology.hosts:
                for address in ports[destination].addresses:
                    matching = [
                        (name, rule["PACKET_ACTION"])
                        for name, rule in applying
                        if holds(rule.get("DST_IP") or rule["DST_IPV6"], address)
                    ]
                    if not matching or matching[0][1] == "FORWARD":
                        permits = (name for name, action in matching if action == "FORWARD")
                        flows[source, destination, address] = {
                            n[3:].rpartition("_")[0] for n in permits
                        }
        return flows

    def check(self, twin):
        self.counts["checks"] += 1
        self.flows[twin.name] = self.flows_through(twin)
        self.check_reach()
        if twin.flaps:
            raise Broken(f"invariant 3: {twin.name} flapped {twin.flaps}")
        if not_ours(twin.config) != self.foreign[twin.name]:
            raise Broken(f"invariant 4: {twin.name} lost or changed an entry that is not ours")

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
        for source, destination in self.promised:
            for address in self.topology.ports[destination].addresses:
                if (source, destination, address) not in self.flows[source.switch]:
                    raise Broken(f"invariant 2: {source} lost {destination}")
