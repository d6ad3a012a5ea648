"""The simulation on a fabric whose ports move between VRFs."""

import copy
from ipaddress import ip_interface, ip_network

from railwright.planner.rollout.batching import Batches
from tests.fabrics import spec_of, topology_of
from tests.planner.invariants import ANCHORS, NETWORKS, ROUTED
from tests.planner.simulation import Simulation, release_if_ready


def with_consent(documents):
    """The same, with leave to move the ports of running jobs."""
    approved = copy.deepcopy(documents)
    spec_of(approved, "f")["revocation"] = {"approve": topology_of(documents).move_hash}
    return approved


class VrfSimulation(Simulation):
    owners = ("red", "blue")
    has_vrfs = True

    def __init__(self, *arguments, **options):
        self.started = {}
        """The ports of each job on which a pod has started."""
        self.stalled = set()
        """The switches whose daemons do nothing for now, so that Sets pile up before them."""
        super().__init__(*arguments, **options)

    def use(self, inputs):
        super().use(inputs)
        self.has_consent = bool(self.topology.fabric.spec.revocation.approve)

    def start_planner(self, *, inherited):
        super().start_planner(inherited=inherited)
        self.batches = Batches(self.planner)

    # What jobs do.

    def tell_claims(self):
        for key, held in self.claims.items():
            self.tell_unstarted(key, held)
        super().tell_claims()

    def set_claim(self, key, new):
        self.started[key] = self.started.get(key, set()) & (new.ports if new else set())
        self.dirty |= self.tell_unstarted(key, new)
        super().set_claim(key, new)

    def tell_unstarted(self, key, held):
        """Only the operator knows of pods."""
        ports = held.ports - self.started[key] if held and self.operator else frozenset()
        return self.planner.set_unstarted(key, ports)

    def start_pods(self, key, ports):
        held = self.claims[key]
        if not ports <= self.started[key]:
            self.started[key] |= ports
            self.dirty |= self.tell_unstarted(key, held)
            self.asked.clear()
        pods = self.pods(held.owner, ports)
        # While the fabric changes back end, a tenant's new jobs do not reach its older ones.
        peers = held.ports if len(self.editions) > 1 else None
        served = self.pods(None, ports) if self.has_small_prefix(held.owner) else pods
        return self.checker.on_release(held.owner, pods, served, peers)

    def has_small_prefix(self, owner):
        own = [
            ip_interface(a) for p in self.topology.hosts for a in self.topology.ports[p].addresses
        ]
        return any(
            int(address.ip) % 256 >= prefix.num_addresses
            for prefix in map(ip_network, self.prefixes.get(owner, ()))
            for address in own
        )

    def chatter(self):
        """A host finds its gateway from its own address, with or without a job."""
        port = self.die.choice(sorted(self.topology.hosts))
        for ip in sorted(self.pods(None, [port])[port]):
            self.twins[port.switch].hear(port.name, ip)

    # What engineers do.

    def renumber(self):
        super().renumber()
        self.counts["consents"] += self.has_consent
        if self.has_consent:
            self.interrupt_misplaced_jobs()

    def interrupt_misplaced_jobs(self):
        vrfs = {owner: vrf.name for owner, vrf in self.topology.vrfs.items()}
        checker = self.checker
        placed = [p for p, o in checker.released.items() if checker.vrfs.get(p) == vrfs.get(o, "")]
        self.counts["interrupted ports"] += len(checker.in_use.keys() - placed)
        checker.keep_promises_to(placed)

    def reboot(self):
        """Into what CONFIG_DB has, which the ASIC then follows at once."""
        twin = self.twins[self.die.choice(sorted(self.twins))]
        if not twin.has_checkpoint:
            self.counts["reboots"] += 1
            twin.save()
            twin.auto_program = True
            twin.restart()
            twin.auto_program = False

    # What the switches do.

    def stall(self):
        self.stalled = set() if self.stalled else {self.die.choice(sorted(self.twins))}

    def program(self):
        if (name := self.die.choice(sorted(self.twins))) not in self.stalled:
            self.twins[name].program()

    # What the operator does.

    def roll_out(self):
        """Ends the open batch once it is written, or opens the next. Every plan is approved."""
        batches = self.batches
        if not all(view.was_read for view in self.planner.views.values()):
            return
        if self.planner.rollout_state.batch:
            if not (batches.is_written or self.is_batch_stalled()):
                return
            batches.close(batches.left_halfway())
        elif proposal := batches.proposal(str(self.counts["approvals"])):
            self.counts["approvals"] += 1
            batches.approve(proposal)
        elif batch := batches.choose():
            batches.open(batch)
        else:
            return
        self.dirty |= {*self.writers}
        self.asked.clear()

    def is_batch_stalled(self):
        """The executor gives such a batch up after a while, and pauses the rollout."""
        planner = self.planner
        return not any(
            self.writers[name].must_read or planner.views[name].paused or planner.next_change(name)
            for name in planner.rollout_state.batch
        )

    def run(self, steps):
        more = {
            self.program: 900,
            self.roll_out: 10,
            self.chatter: 20,
            self.clear_neighbours: 8 * (len(self.editions) > 1),
        }
        super().run(steps, more=more, more_trouble={self.reboot: 0.5, self.stall: 6})

    def converge(self):
        self.stalled = set()
        super().converge()

    def waits_for_jobs(self):
        """A VRF, too, is free only once its jobs have ended, and a running job's ports stay."""
        conditions = [release_if_ready(self.planner, key) for key in self.claims]
        conditions += map(self.planner.switch_status, self.writers)
        reasons = "PrefixInUse", "VrfMovePaused", "JobsRunning"
        return any(c.reason in reasons or "jobs have ended" in c.message for c in conditions)

    def check_tidy(self):
        """With no job left, every port is back in the default VRF, as its site had it."""
        for key in [*self.claims]:
            self.set_claim(key, None)
        self.converge()
        for twin in self.twins.values():
            twin.catch_up()
            for table in twin.config | self.checker.first[twin.name]:
                self.checker.check_foreign(twin, table, may_be_moving=False)
            leaks = twin.config.get("STATIC_ROUTE", {}).items()
            assert not [key for key, r in leaks if key.startswith("default|") and "Vrf" in str(r)]
            assert all(ANCHORS in key for key in twin.config.get(NETWORKS, ()))
            hosts = {
                n for port in self.checker.ports[twin.name] for n in self.checker.names_of(port)
            }
            for table in ROUTED:
                now, first = (
                    {k: e for k, e in config.get(table, {}).items() if k.partition("|")[0] in hosts}
                    for config in (twin.config, self.checker.first[twin.name])
                )
                assert now == first
        assert self.checker.vrfs == dict.fromkeys(self.topology.hosts, "")
