"""Both proofs, over one fabric's configurations."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from railwright.analysis.findings import Finding, grouped
from railwright.analysis.isolation import IsolationProof
from railwright.analysis.lossless import check_lossless
from railwright.configdb.config import Config
from railwright.fabric.claims import Claim
from railwright.fabric.topology import Topology


@dataclass(frozen=True)
class Proof:
    fabric: str
    findings: list[Finding]
    owners: dict[str, int]
    """How many ports each has."""
    idle_ports: int
    switches: int
    lossless: list[str]
    """The classes that were checked."""
    left_out: list[str]
    """Switches that are Planned or Fenced."""


def verify(
    topology: Topology,
    claims: Mapping[str, Claim],
    configs: Mapping[str, Config],
    acl_status: Mapping[str, Mapping[str, str]] | None = None,
) -> Proof:
    """With `acl_status`, what STATE_DB reports on each switch, a failed drop counts as absent."""
    owners = {p: c.owner for c in claims.values() for p in c.ports if p in topology.hosts}
    isolation = IsolationProof(topology, owners)
    findings = [
        finding
        for switch, config in configs.items()
        for finding in isolation.check(switch, config, acl_status[switch] if acl_status else None)
    ]
    findings += check_lossless(topology, configs)
    sizes = dict(sorted(Counter(owners.values()).items()))
    idle = len(topology.hosts) - len(owners)
    classes = [c.name for c in topology.fabric.spec.lossless_classes]
    left_out = [name for name in topology.switches if name not in configs]
    return Proof(
        topology.fabric.name, grouped(findings), sizes, idle, len(configs), classes, left_out
    )
