"""The job that a benchmark log belongs to, together with the other jobs on its fabric."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from railwright.common.grouping import group_by
from railwright.predict.predictor import Predictor
from railwright.predict.results import Prediction, Trial
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class BenchmarkedJob:
    predictor: Predictor
    claims: Mapping[str, Claim]
    key: str

    @property
    def topology(self) -> Topology:
        return self.predictor.topology

    @property
    def claim(self) -> Claim:
        return self.claims[self.key]

    @property
    def nodes(self) -> set[str]:
        hosts = self.topology.hosts
        return {hosts[port].node for port in self.claim.ports if port in hosts}

    @property
    def stays_on_leaves(self) -> bool:
        """Whether each rail has all the nodes on one leaf, so that no flow needs an uplink."""
        topology, leaves = self.topology, defaultdict(set)
        for port in self.claim.ports & topology.hosts.keys():
            peer = topology.ports[port].peer
            rail = peer.nic if peer.rail is None else peer.rail
            leaves[topology.hosts[port].group.plane, rail].add((port.switch, peer.node))
        nodes = len(self.nodes)
        return all(len(dict(ends)) == 1 and len(ends) == nodes for ends in leaves.values())

    @property
    def try_explain(self) -> str:
        command = f"railwright explain {shlex.quote(self.key)}"
        return f"Run `{command}` while the benchmark runs, to see pauses, drops and uneven links."

    def predict(self, trial: Trial, *, advise: bool = False) -> Prediction:
        return self.predictor.predict(self.claims, self.key, trial, advise=advise)

    def on(self, nodes: Iterable[str], nics: int) -> "BenchmarkedJob":
        """Returns a copy with only these nodes, and only their first `nics` NICs in each plane."""
        topology, kept = self.topology, set[PortId]()
        for node in nodes:
            own = in_order(self.claim.ports.intersection(topology.nodes[node]))
            planes = group_by(own, lambda port: topology.switches[port.switch].spec.plane)
            for ports in planes.values():
                kept.update(sorted(ports, key=lambda p: topology.ports[p].peer.rail or 0)[:nics])
        claim = replace(self.claim, ports=frozenset(kept))
        return replace(self, claims={**self.claims, self.key: claim})

    def with_gpus(self, per_node: int) -> "BenchmarkedJob":
        assumptions = replace(self.predictor.assumptions, gpus_per_node=per_node)
        return replace(self, predictor=Predictor(self.topology, assumptions))
