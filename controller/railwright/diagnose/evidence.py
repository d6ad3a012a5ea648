"""The input to a diagnosis: one job, and what was read from the switches on its path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from railwright.api.fabric import TrafficClass
from railwright.api.intent import FabricIntent
from railwright.common.grouping import group_by, multimap
from railwright.common.text import listed
from railwright.configdb.config import Config, whole
from railwright.configdb.facts import Health, Interfaces
from railwright.counters.activity import Activity, PortActivity, QueueActivity
from railwright.diagnose.footprint import footprint
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.qos import PortQos
from railwright.topology.redundancy import TIERS
from railwright.topology.topology import Topology
from railwright.verify.model.acl import AclTable, acl_tables
from railwright.verify.model.treatment import qos_by_port

_IDLE_PORT, _IDLE_QUEUE = PortActivity(), QueueActivity()


@dataclass(frozen=True)
class Reading:
    """What was read from one switch. A saved configuration provides only `config`."""

    config: Config
    acl_status: Mapping[str, str] | None = None
    health: Health | None = None
    activity: Activity | None = None
    blank: frozenset[str] = frozenset()
    """The FLEX_COUNTER_TABLE groups that gave no counters, as when the ASIC lacks them."""
    interfaces: Interfaces | None = None
    """Read only from a leaf of the job that has VRFs."""


@dataclass
class Evidence:
    readings: dict[str, Reading] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """Why a switch, or its counters, could not be read."""
    is_live: bool = True


class DiagnosedJob:
    """A job, its path through the fabric, and the other jobs there."""

    def __init__(self, topology: Topology, claims: Mapping[str, Claim], intent: FabricIntent):
        self.topology, self.intent = topology, intent
        self.key = intent.ref.key
        self.claim = claims[self.key]
        self.others = {k: c for k, c in claims.items() if k != self.key and not c.standing}
        self.neighbours = multimap((p, k) for k in sorted(self.others) for p in claims[k].ports)
        """The other jobs that claim each port."""
        self.hosts = in_order(port for port in self.claim.ports if port in topology.hosts)
        self.leaves = group_by(self.hosts, lambda port: port.switch)
        """The job's ports on each leaf."""
        self.switches = footprint(topology, self.hosts)
        self.traffic = self.class_of(self.claim)

    def class_of(self, claim: Claim) -> TrafficClass | None:
        fabric = self.topology.fabric.spec
        profile = claim.profile
        return fabric.class_named(profile.spec.class_name) if profile else fabric.default_class

    @cached_property
    def links(self) -> dict[PortId, PortId]:
        """Maps each end of each link on the job's path to the other end."""
        crossed = set(self.switches)
        ports = (port for switch in self.switches for port in self.ports_of(switch))
        ends = ((port, self.topology.far_end(port)) for port in ports)
        return {port: far for port, far in ends if far and far.switch in crossed}

    @cached_property
    def path(self) -> list[PortId]:
        return [*self.hosts, *self.links]

    @cached_property
    def uplinks(self) -> dict[str, list[PortId]]:
        """Each switch's links to the tiers above it."""
        up = (p for p, far in self.links.items() if self.tier(p.switch) < self.tier(far.switch))
        return group_by(up, lambda port: port.switch)

    @cached_property
    def below(self) -> dict[str, set[str]]:
        """The switches below each switch, including itself."""
        below: dict[str, set[str]] = {}
        for switch in sorted(self.topology.switches, key=self.tier):
            ends = filter(None, map(self.topology.far_end, self.ports_of(switch)))
            lower = {end.switch for end in ends if self.tier(end.switch) < self.tier(switch)}
            below[switch] = {switch}.union(*(below[name] for name in lower))
        return below

    def ports_of(self, switch: str) -> list[PortId]:
        return [PortId(switch, port.name) for port in self.topology.switches[switch].spec.ports]

    def members(self, port: PortId) -> Sequence[PortId]:
        """Returns the ports of its port channel, or else the port alone."""
        channel = self.topology.ports[port].port_channel
        return self.topology.ports_on[port.switch].port_channels[channel] if channel else (port,)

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
        """Names the other job, peer or node on an edge port, or returns ""."""
        if port in self.claim.ports or not self.is_edge(port):
            return ""
        peer = self.topology.ports[port].peer
        return listed(self.neighbours.get(port, ())) or peer.external or f"node {peer.node}"


class PathView:
    """The queries that the checks make of the evidence. A port with no counters reads as idle."""

    def __init__(self, job: DiagnosedJob, evidence: Evidence) -> None:
        self.job, self.evidence, self.topology = job, evidence, job.topology
        self.readings = evidence.readings
        self.configs = {name: reading.config for name, reading in self.readings.items()}
        self.activities = {n: r.activity for n, r in self.readings.items() if r.activity}
        self._qos = {name: qos_by_port(config) for name, config in self.configs.items()}
        self.tables = cache(self._tables)
        """Returns a switch's ACL tables, or none if it was not read."""

    def _tables(self, switch: str) -> list[AclTable]:
        reading = self.readings.get(switch)
        return acl_tables(reading.config, reading.acl_status) if reading else []

    def qos(self, port: PortId) -> PortQos:
        ports = self._qos[port.switch]
        return ports.get(port.name) or ports[""]

    def gbps(self, port: PortId) -> int:
        entry = self.configs.get(port.switch, {}).get("PORT", {}).get(port.name, {})
        return (whole(entry.get("speed")) or 0) // 1000 or self.topology.speed(port) or 1

    def is_counted(self, port: PortId) -> bool:
        return port.switch in self.activities and port.name in self.activities[port.switch].ports

    def counters(self, port: PortId) -> PortActivity:
        activity = self.activities.get(port.switch)
        return activity.ports.get(port.name, _IDLE_PORT) if activity else _IDLE_PORT

    def rate(self, port: PortId, count: float) -> float:
        """Converts a count to a rate per second, using the switch's own sampling interval."""
        return count / self.activities[port.switch].seconds if count else 0.0

    def sent_gbps(self, port: PortId) -> float:
        return self.rate(port, self.counters(port).sent_bytes) * 8e-9

    def received_gbps(self, port: PortId) -> float:
        return self.rate(port, self.counters(port).received_bytes) * 8e-9

    def nic_gbps(self, port: PortId) -> float:
        """Returns what a host sends on the port, or on all the members of its port channel."""
        return sum(map(self.received_gbps, self.job.members(port)))

    def load(self, port: PortId) -> float:
        """Returns what the port sends, as a share of its line rate."""
        return self.sent_gbps(port) / self.gbps(port)

    def own_queue(self, port: PortId) -> QueueActivity:
        """Returns the activity of the queue that the port maps the job's DSCP to."""
        if not (self.job.traffic and self.is_counted(port)):
            return _IDLE_QUEUE
        index = whole(self.qos(port).queue(self.job.traffic.dscp))
        return self.counters(port).queues.get(index or 0, _IDLE_QUEUE)

    def is_lossless(self, port: PortId) -> bool:
        """Whether the job's traffic is meant to be lossless on the port."""
        traffic = self.job.traffic
        return bool(traffic and traffic.lossless and not self.topology.is_lossy(port))
