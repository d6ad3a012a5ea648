"""One job, and all that was read of the switches that it can cross."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from railwright.api.fabric import TrafficClass
from railwright.api.intent import FabricIntent
from railwright.common.text import listed
from railwright.configdb.config import Config, whole
from railwright.configdb.facts import Health
from railwright.counters.activity import Activity, PortActivity, QueueActivity
from railwright.diagnose.footprint import footprint
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.classes import class_named, default_class
from railwright.topology.qos import PortQos
from railwright.topology.redundancy import TIERS
from railwright.topology.topology import Topology
from railwright.verify.model.treatment import qos_by_port

_STILL, _EMPTY = PortActivity(), QueueActivity()


@dataclass(frozen=True)
class Reading:
    """Of one switch. A saved configuration has nothing but that."""

    config: Config
    acl_status: Mapping[str, str] | None = None
    health: Health | None = None
    activity: Activity | None = None
    blank: frozenset[str] = frozenset()
    """Groups of FLEX_COUNTER_TABLE of which it gave no counter, as when the ASIC lacks them."""


@dataclass
class Evidence:
    readings: dict[str, Reading] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """Why a switch, or its counters, could not be read."""
    is_live: bool = True


class Subject:
    """The job, among the others of its fabric."""

    def __init__(self, topology: Topology, claims: Mapping[str, Claim], intent: FabricIntent):
        self.topology, self.intent = topology, intent
        self.key = intent.ref.key
        self.claim = claims[self.key]
        self.others = {k: c for k, c in claims.items() if k != self.key and not c.standing}
        self.hosts = in_order(port for port in self.claim.ports if port in topology.hosts)
        self.switches = footprint(topology, self.hosts)
        self.traffic = self.class_of(self.claim)

    def class_of(self, claim: Claim) -> TrafficClass | None:
        fabric = self.topology.fabric.spec
        profile = claim.profile
        return class_named(fabric, profile.spec.class_name) if profile else default_class(fabric)

    @cached_property
    def leaves(self) -> dict[str, list[PortId]]:
        """The job's ports on each."""
        leaves = defaultdict(list)
        for port in self.hosts:
            leaves[port.switch].append(port)
        return dict(leaves)

    @cached_property
    def links(self) -> dict[PortId, PortId]:
        """Each end of each link that it can cross, and the other end."""
        crossed = set(self.switches)
        ports = (port for switch in self.switches for port in self.ports_of(switch))
        return {
            p: far for p in ports if (far := self.topology.far_end(p)) and far.switch in crossed
        }

    @cached_property
    def path(self) -> list[PortId]:
        return [*self.hosts, *self.links]

    @cached_property
    def uplinks(self) -> dict[str, list[PortId]]:
        """Each switch's links to the tiers above it."""
        uplinks = defaultdict(list)
        for port, far in self.links.items():
            if self.tier(port.switch) < self.tier(far.switch):
                uplinks[port.switch].append(port)
        return dict(uplinks)

    @cached_property
    def below(self) -> dict[str, set[str]]:
        """The switches under each switch, with itself."""
        below: dict[str, set[str]] = {}
        for switch in sorted(self.topology.switches, key=self.tier):
            ends = filter(None, map(self.topology.far_end, self.ports_of(switch)))
            lower = {end.switch for end in ends if self.tier(end.switch) < self.tier(switch)}
            below[switch] = {switch}.union(*(below[name] for name in lower))
        return below

    @cached_property
    def neighbours(self) -> dict[PortId, list[str]]:
        """The other jobs that claim each port."""
        claimants = defaultdict(list)
        for key, claim in sorted(self.others.items()):
            for port in claim.ports:
                claimants[port].append(key)
        return dict(claimants)

    def ports_of(self, switch: str) -> list[PortId]:
        return [PortId(switch, port.name) for port in self.topology.switches[switch].spec.ports]

    def tier(self, switch: str) -> int:
        return TIERS.index(self.topology.switches[switch].spec.role)

    def is_edge(self, port: PortId) -> bool:
        return not self.topology.ports[port].peer.switch

    def is_drained(self, switch: str) -> bool:
        return self.topology.switches[switch].spec.state == "Maintenance"

    def peer(self, port: PortId) -> str:
        peer = self.topology.ports[port].peer
        return peer.external or f"{peer.node or peer.switch} {peer.nic or peer.port}"

    def user_of(self, port: PortId) -> str:
        """Who other than the job is behind a port at the fabric's edge."""
        if port in self.claim.ports or not self.is_edge(port):
            return ""
        peer = self.topology.ports[port].peer
        return listed(self.neighbours.get(port, ())) or peer.external or f"node {peer.node}"


class Scene:
    """The questions that every cause asks of the evidence. What was not counted did nothing."""

    def __init__(self, job: Subject, evidence: Evidence) -> None:
        self.job, self.evidence, self.topology = job, evidence, job.topology
        self.readings = evidence.readings
        self.configs = {name: reading.config for name, reading in self.readings.items()}
        self.activities = {n: r.activity for n, r in self.readings.items() if r.activity}
        self._qos = {name: qos_by_port(config) for name, config in self.configs.items()}

    def qos(self, port: PortId) -> PortQos:
        ports = self._qos[port.switch]
        return ports.get(port.name) or ports[""]

    def gbps(self, port: PortId) -> int:
        entry = self.configs.get(port.switch, {}).get("PORT", {}).get(port.name, {})
        return (whole(entry.get("speed")) or 0) // 1000 or self.topology.speed(port) or 1

    def is_counted(self, port: PortId) -> bool:
        return port.switch in self.activities and port.name in self.activities[port.switch].ports

    def did(self, port: PortId) -> PortActivity:
        activity = self.activities.get(port.switch)
        return activity.ports.get(port.name, _STILL) if activity else _STILL

    def rate(self, port: PortId, count: float) -> float:
        """A second. Each switch was sampled at moments of its own."""
        return count / self.activities[port.switch].seconds if count else 0.0

    def sent_gbps(self, port: PortId) -> float:
        return self.rate(port, self.did(port).sent_bytes) * 8e-9

    def received_gbps(self, port: PortId) -> float:
        return self.rate(port, self.did(port).received_bytes) * 8e-9

    def load(self, port: PortId) -> float:
        """What it sends, as a share of its line rate."""
        return self.sent_gbps(port) / self.gbps(port)

    def own_queue(self, port: PortId) -> QueueActivity:
        """The queue that this port gives the job's DSCP."""
        if not (self.job.traffic and self.is_counted(port)):
            return _EMPTY
        index = whole(self.qos(port).queue(self.job.traffic.dscp))
        return self.did(port).queues.get(index or 0, _EMPTY)

    def is_lossless(self, port: PortId) -> bool:
        """Whether it is meant to be, for the job."""
        traffic = self.job.traffic
        return bool(traffic and traffic.lossless and not self.topology.is_lossy(port))
