"""The real Planner against twins, with every race chosen by a seeded die instead of a clock."""

import ipaddress
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from random import Random

from railwright.api.profile import TrafficProfile
from railwright.api.tenant import Tenant
from railwright.configdb.facts import DEFAULT_ROUTER, Interfaces
from railwright.lab.twin import PendingSet, SetOps, TwinSwitch
from railwright.planner.model import Observed, Ready, Record, SavedState, Unknown
from railwright.planner.planner import Planner
from railwright.planner.ports.records import to_record
from railwright.planner.status import tuned
from railwright.planner.status.pods import startable
from railwright.planner.switches.to_save import to_save
from railwright.verify.proof import verify
from tests.fabrics import claim, isolation_rules, load
from tests.planner.invariants import InvariantChecker
from tests.planner.samples import compact

OWNERS = ("red", "red", "blue", "blue", "green_a", "green_b")
FOREIGN = {
    ("ACL_TABLE", "SITE"): {"type": "L3", "stage": "ingress", "ports": ["Ethernet0"]},
    ("ACL_RULE", "SITE|NO_TELNET"): {"PRIORITY": "9", "PACKET_ACTION": "DROP", "L4_DST_PORT": "23"},
    ("SCHEDULER", "site"): {"type": "WRR", "weight": "3"},
}


def set_ops(change):
    def of(kind):
        return [(op.escaped, op.value) for op in change.patch if op.op == kind]

    return SetOps([path for path, _ in of("remove")], of("replace"), of("add"))


def release_if_ready(planner, key):
    """Returns a claim's condition, and like the operator takes a Ready claim to be running."""
    condition = planner.claim_status(key)
    if isinstance(condition, Ready):
        planner.mark_released(key, planner.allocator.claims[key])
    return condition


def acl_status(twin):
    return {
        name: entry["status"]
        for table in twin.read_state().values()
        for name, entry in table.items()
    }


def interfaces(twin):
    """What `read_interfaces(client, routers=True)` returns."""
    kernel, asic = twin.interfaces, twin.asic
    routers = {
        name: f"oid:{asic.routers[each.vrf]:#x}" if each.vrf else DEFAULT_ROUTER
        for name, each in asic.interfaces.items()
        if not name.startswith("Loopback")
    }
    addresses, neighbours = frozenset(kernel.addresses), frozenset(kernel.neighbours)
    return Interfaces(addresses, neighbours, dict(kernel.vrfs), routers)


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
    kernel: Interfaces | None = None
    must_read: bool = True


class Simulation:
    owners = OWNERS
    has_vrfs = False

    def __init__(self, editions, seed, *, operator=True, configs=None, services=()):
        """`editions` are sets of documents that differ in their tenants' prefixes."""
        self.die = Random(seed)
        self.operator = operator
        self.editions = [*map(load, editions)]
        self.use(self.editions[0])
        self.profiles = [None, *self.editions[0].resources.all(TrafficProfile)]
        self.has_prefixes = any(inputs.topologies["f"].prefixes for inputs in self.editions)
        self.has_prefixes |= self.has_vrfs
        self.twins = {}
        for name, config in (configs or compact(editions[0])).items():
            version = self.topology.switches[name].spec.sonic_version
            twin = TwinSwitch(name, config, version, auto_program=False, shuffle=self.die)
            for (table, key), entry in FOREIGN.items():
                twin.load(table, key, entry)
            twin.catch_up()
            self.twins[name] = twin
        self.checker = InvariantChecker(self.topology, self.twins, services, has_vrfs=self.has_vrfs)
        self.claims, self.records, self.network, self.unreachable = {}, {}, [], set()
        self.ledgers = defaultdict(lambda: ({}, SavedState()))
        self.counts = Counter()
        self.start_planner(inherited=False)

    def use(self, inputs):
        self.topology = inputs.topologies["f"]
        self.prefixes = {t.name: t.spec.on("f").prefixes for t in inputs.resources.all(Tenant)}

    def start_planner(self, *, inherited):
        self.counts["planners"] += 1
        first_token = 10_000 * self.counts["planners"]
        self.planner = Planner(self.topology, operator=self.operator, first_token=first_token)
        self.writers = {
            switch: Writer(may_land=inherited) for switch in self.topology.forwarding_switches
        }
        for key, record in self.records.items():
            self.planner.set_record(key, record)
        self.tell_claims()
        # A switch is planned for only when the Planner says it is dirty, as in the rollout.
        self.dirty = set(self.writers)
        self.told, self.asked = {}, set()

    def tell_claims(self):
        self.planner.set_claims(self.claims)

    def tell(self, subject, news):
        """The Planner is pure, so a question is asked again only once it has heard news."""
        if self.told.get(subject) != news:
            self.told[subject] = news
            self.asked.clear()

    def is_new(self, question):
        is_new = question not in self.asked
        self.asked.add(question)
        return is_new

    # What jobs do.

    def free_nodes(self):
        taken = {port for held in self.claims.values() for port in held.ports}
        nodes = self.topology.nodes.items()
        return [int(name[1:]) for name, ports in nodes if taken.isdisjoint(ports)]

    def nodes_of(self, key):
        return sorted({int(self.topology.hosts[port].node[1:]) for port in self.claims[key].ports})

    def some(self, items):
        return self.die.sample(items, self.die.randint(1, min(len(items), 3))) if items else []

    def whole(self, nodes):
        """Adds the nodes that share a VLAN with these."""
        ports = (port for node in nodes for port in self.topology.nodes[f"n{node}"])
        beside = (other for port in ports for other in self.checker.sharing[port])
        return sorted({int(self.topology.hosts[port].node[1:]) for port in beside})

    def set_claim(self, key, new):
        self.claims.pop(key, None)
        if new:
            self.claims[key] = new
        self.checker.on_claims(self.claims.values())
        self.tell(("claim", key), new)
        self.dirty |= self.planner.set_claims({key: new})

    def start(self, nodes=None):
        if nodes := nodes or self.some(self.free_nodes()):
            self.counts["starts"] += 1
            key, profile = f"job-{self.counts['starts']:04}", self.die.choice(self.profiles)
            self.set_claim(
                key,
                claim(self.topology, self.die.choice(self.owners), self.whole(nodes), profile, key),
            )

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
            self.set_claim(
                key, claim(self.topology, old.owner, self.whole(nodes), old.profile, old.since)
            )

    def hand_over(self):
        if self.claims:
            key = self.die.choice(sorted(self.claims))
            nodes = self.nodes_of(key)
            self.counts["handovers"] += 1
            self.set_claim(key, None)
            self.start(nodes)

    def address_of(self, owner, address):
        """As the host's IPAM would have it."""
        ip = ipaddress.ip_interface(address).ip
        for prefix in map(ipaddress.ip_network, self.prefixes.get(owner, ())):
            if prefix.version == ip.version:
                return str(prefix[int(ip) % prefix.num_addresses] + 1)
        return str(ip + 1)

    def speak(self):
        for port, ips in self.checker.in_use.items():
            for ip in ips:
                self.twins[port.switch].hear(port.name, ip)

    # What engineers do.

    def renumber(self):
        self.counts["renumberings"] += 1
        self.use(self.die.choice(self.editions))
        self.asked.clear()
        self.dirty |= self.planner.update_topology(self.topology, dict(self.claims))

    def clear_neighbours(self):
        twin = self.twins[self.die.choice(sorted(self.twins))]
        self.counts["stale_neighbours"] += bool(
            self.planner.views[twin.name].addresses.stale_neighbours
        )
        for _, ip in [*twin.interfaces.neighbours]:
            twin.forget(ip)
        self.checker.check(twin)

    # What the operator does.

    def record(self):
        keys = sorted(self.claims.keys() | self.records.keys()) if self.operator else []
        for key in self.die.sample(keys, min(len(keys), 2)):
            self.records.pop(key, None)
            if record := to_record(key, self.planner.allocator):
                assert isinstance(record, Record)
                self.records[key] = record
            if record != self.planner.allocator.references.records.get(key):
                self.asked.clear()
            self.dirty |= self.planner.set_record(key, record)

    def release(self):
        for key, held in self.claims.items() if self.is_new("status") else ():
            is_first = key not in self.planner.allocator.released
            condition = release_if_ready(self.planner, key)
            self.check_discretion(key, condition, tuned.of_tuning(self.planner, key))
            ports = held.ports if isinstance(condition, Ready) else frozenset()
            if self.has_prefixes and not (is_first and ports):
                # A later pod takes the addresses of its own day.
                ports = startable(self.planner, key)
            self.counts["releases"] += self.start_pods(key, ports)

    def start_pods(self, key, ports):
        owner = self.claims[key].owner
        return self.checker.on_release(owner, self.pods(owner, ports))

    def check_discretion(self, key, *conditions):
        owner = self.claims[key].owner
        secrets = {*OWNERS} - {owner}
        secrets |= {other for other, held in self.claims.items() if held.owner != owner}
        for told in (condition.as_told_to_tenant.message for condition in conditions):
            assert secrets.isdisjoint(re.findall(r"job-\d+|green_.|[a-z]+", told)), told

    def pods(self, owner, ports):
        cabled = {port: self.topology.ports[port].addresses for port in sorted(ports)}
        return {p: {self.address_of(owner, a) for a in own} for p, own in cabled.items()}

    def keep(self, switch):
        if self.has_prefixes and self.planner.views[switch].was_read:
            self.ledgers[switch] = to_save(self.planner, switch)

    def reads_routers(self, switch):
        is_declared = self.topology.vrfs and self.topology.host_ports(switch)
        return (
            is_declared or self.ledgers[switch][1].vrfs or self.planner.views[switch].vrfs.history
        )

    def interfaces_of(self, switch):
        found = interfaces(self.twins[switch])
        return found if self.reads_routers(switch) else replace(found, routers=None)

    def write(self):
        switch = self.die.choice(sorted(self.writers))
        writer, twin = self.writers[switch], self.twins[switch]
        view, (originals, saved) = self.planner.views[switch], self.ledgers[switch]
        if writer.flight:
            if writer.flight.pending and writer.flight.pending.done:
                writer.error = str(writer.flight.pending.error or "")
                writer.flight = None
        elif switch in self.unreachable:
            writer.config, writer.kernel, writer.must_read = None, None, True
            self.tell(switch, "unreachable")
            self.dirty |= self.planner.observe(switch, Unknown("unreachable", saved))
        elif writer.config is not None and self.reads_routers(switch) and not writer.kernel:
            writer.kernel = interfaces(twin)  # The ASIC's tables are read later than STATE_DB.
        elif writer.config is not None:
            found = self.interfaces_of(switch)
            found = replace(writer.kernel, routers=found.routers) if writer.kernel else found
            read = writer.config, acl_status(twin), writer.may_land, writer.error, originals, saved
            self.tell(switch, observed := Observed(*read, interfaces=found))
            self.dirty |= self.planner.observe(switch, observed)
            self.writers[switch] = Writer(must_read=False)
        elif not writer.must_read and switch in self.dirty:
            self.dirty.remove(switch)
            if change := self.planner.begin(switch):
                writer.flight, writer.must_read = Flight(switch, set_ops(change)), True
                self.network.append(writer.flight)
                self.tell(switch, change)
            if not change or change.originals or view.addresses.prefixes or view.vrfs.history:
                self.keep(switch)
        elif view.paused:
            self.tell(switch, "retry")
            self.planner.retry(switch)
            self.dirty.add(switch)
        elif (
            writer.must_read
            or view.is_programming
            or view.vrfs.reported != self.interfaces_of(switch)
        ):
            writer.config = twin.read_config()
        elif self.is_new(switch):
            assert self.planner.next_change(switch) is None, f"{switch} has work but was not dirty"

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

    def run(self, steps, *, more=(), more_trouble=(), crashes=0.3):
        """`more` has further actions that make progress, with their weights."""
        progress = {self.write: 400, self.move: 250, self.program: 200, self.deliver: 60}
        progress |= {self.record: 40, self.release: 25}
        jobs = {self.start: 1.2, self.end: 0.5, self.resize: 1, self.hand_over: 1}
        trouble = {self.deliver_to_fail: 5, self.time_out: 3, self.deliver_late: 2}
        trouble |= {self.crash: crashes, self.cut_off: 0.3, **dict(more_trouble)}
        if self.has_prefixes:
            progress |= {self.speak: 40, self.clear_neighbours: 8}
            trouble[self.time_out] = 4  # It keeps its share of the actions.
        progress |= more
        if len(self.editions) > 1:
            jobs |= {self.renumber: 0.5}
        self.act(progress | jobs | trouble, steps)
        self.unreachable, self.progress = set(), progress
        self.converge()

    def converge(self):
        for _ in range(100):
            self.act(self.progress | {self.deliver_late: 5}, 200)
            if self.is_converged():
                return
            if self.waits_for_jobs():
                self.end()
        conditions = [self.planner.switch_status(switch) for switch in self.writers]
        raise AssertionError(
            f"never converged: {conditions} {[*(release_if_ready(self.planner, key) for key in self.claims)]}"
        )

    def waits_for_jobs(self):
        """A prefix is free only once the jobs that keep it have ended."""
        return any(release_if_ready(self.planner, k).reason == "PrefixInUse" for k in self.claims)

    def act(self, weights, steps):
        for action in self.die.choices(list(weights), list(weights.values()), k=steps):
            action()

    def findings(self):
        for twin in self.twins.values():
            assert isolation_rules(twin.programmed()) == isolation_rules(twin.config)
        configs = {name: twin.config for name, twin in self.twins.items()}
        return verify(self.topology, self.claims, configs).findings

    def is_final(self, condition):
        return isinstance(condition, Ready)

    def is_converged(self):
        conditions = [
            *map(self.planner.switch_status, self.writers),
            *(release_if_ready(self.planner, key) for key in self.claims),
        ]
        records = {key: Record(held.owner, held.ports) for key, held in self.claims.items()}
        return (
            not self.network
            and not any(view.addresses.stale_neighbours for view in self.planner.views.values())
            and not any(twin.has_checkpoint for twin in self.twins.values())
            and all(map(self.is_final, conditions))
            and (self.records == records or not self.operator)
        )
