"""A Planner wired straight to twins, for tests that tell one story."""

from collections import defaultdict
from dataclasses import replace

from railwright.api.profile import TrafficProfile
from railwright.configdb.facts import Facts
from railwright.lab.twin import SetError, TwinSwitch
from railwright.planner.model import Observed, SavedState
from railwright.planner.planner import Planner
from railwright.planner.ports.records import to_record
from railwright.planner.rollout.batching import Batches
from railwright.planner.stages import REPAIR
from railwright.planner.static.compiled import Goal
from railwright.planner.switches.to_save import to_save
from tests.fabrics import claim, host_rules, load, rendered
from tests.planner.simulation import acl_status, interfaces, release_if_ready, set_ops


class Rig:
    def __init__(self, documents, configs=None, *, twin=(), **planner):
        self.use(documents)
        self.twins = {
            name: TwinSwitch(
                name, config, self.topology.switches[name].spec.sonic_version, **dict(twin)
            )
            for name, config in (configs or rendered(documents)).items()
        }
        self.planner = Planner(self.topology, **planner)
        self.batches = Batches(self.planner)
        self.opened = []
        self.facts = defaultdict(Facts)
        self.heard = {}
        self.unreachable = set()
        self.sent = []
        self.kept = defaultdict(lambda: ({}, SavedState()))

    def use(self, documents):
        inputs = load(documents)
        self.topology = inputs.topologies["f"]
        self.profiles = {profile.name: profile for profile in inputs.resources.all(TrafficProfile)}

    def update_topology(self, documents):
        self.use(documents)
        self.planner.update_topology(self.topology, dict(self.planner.allocator.claims))

    def restart(self, **planner):
        """A new Planner with the same claims, which knows only what was kept."""
        allocator = self.planner.allocator
        self.planner = Planner(self.topology, first_token=1000 * (len(self.sent) + 1), **planner)
        self.batches = Batches(self.planner)
        self.planner.set_claims(allocator.claims)
        for key in allocator.released:
            self.planner.mark_released(key, allocator.claims[key])

    def unmanage(self, *switches, **planner):
        """As the command does, with the switches taken from an operator if there was one."""
        self.restart(goal=Goal(to_unmanage=switches or {*self.twins}), **planner)
        self.read_all(in_flight=True)
        return self.converge()

    def claim(self, key, owner, nodes, profile=None):
        since = f"{len(self.planner.allocator.claims):03}"
        return self.planner.set_claims(
            {key: claim(self.topology, owner, nodes, self.profiles.get(profile), since)}
        )

    def read(self, switch, **outcome):
        twin = self.twins[switch]
        originals, saved = self.kept[switch]
        known = {"originals": originals, "saved": saved, "facts": self.facts[switch]}
        known |= {"interfaces": interfaces(twin), "lldp": self.heard.get(switch)}
        self.planner.observe(
            switch, Observed(twin.read_config(), acl_status(twin), **known, **outcome)
        )
        if self.topology.is_writable(switch):
            self.kept[switch] = to_save(self.planner, switch)

    def read_all(self, **outcome):
        for switch in self.topology.forwarding_switches:
            if switch not in self.unreachable:
                self.read(switch, **outcome)

    def converge(self):
        """Returns the (switch, stage) of each Set that it took."""
        start = len(self.sent)
        self.read_all()
        while self.round() or self._next_batch():
            assert len(self.sent) - start < 500, "it does not converge"
        return [(change.switch, change.stage) for change in self.sent[start:]]

    def accept(self, risk):
        state = self.planner.rollout_state
        state.approve(replace(state.approval, risks=state.approval.risks | {risk}))

    def _next_batch(self):
        """Ends the open batch, as if healthy, and opens the next."""
        was_open = bool(self.planner.rollout_state.batch)
        self.batches.close()
        if batch := self.batches.choose():
            self.opened.append(batch)
            self.batches.open(batch)
        return was_open or bool(batch)

    def round(self):
        planner, before = self.planner, len(self.sent)
        if planner.operator:
            for key in (
                planner.allocator.claims.keys() | planner.allocator.references.records.keys()
            ):
                planner.set_record(key, to_record(key, planner.allocator))
        for switch in self.topology.forwarding_switches:
            if change := planner.begin(switch):
                self.sent.append(change)
                self.kept[switch] = to_save(planner, switch)
                try:
                    self._send(change)
                except SetError as error:
                    self.read(switch, error=str(error))
                else:
                    self.read(switch)
        return len(self.sent) > before

    def _send(self, change):
        twin = self.twins[change.switch]
        if change.stage != REPAIR:
            twin.set(set_ops(change))
            return
        for key, entry in change.edits.items():
            twin.load(*key, entry)

    def reason(self, key):
        return release_if_ready(self.planner, key).reason

    def rules(self, switch):
        """Each rule for the hosts' addresses as (ports, prefix), with no ports for a drop."""
        rules = host_rules(self.twins[switch].config).values()
        return {
            (rule.get("IN_PORTS"), rule.get("DST_IP") or rule.get("DST_IPV6")) for rule in rules
        }

    @property
    def configs(self):
        return {name: twin.config for name, twin in self.twins.items()}

    @property
    def flaps(self):
        return [(name, port) for name, twin in self.twins.items() for port in twin.flaps]
