"""What LLDP says of the cabling, as `verify` reports it."""

from collections.abc import Mapping

from railwright.configdb.config import natural
from railwright.planner.model import Observed
from railwright.topology.lldp import LldpChecker
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding


def miscablings(topology: Topology, found: Mapping[str, Observed]) -> list[Finding]:
    """There are none in saved configurations, which hear nothing."""
    roster = LldpChecker(topology)
    lldp_neighbours = {name: roster.judge(name, seen.lldp or {}) for name, seen in found.items()}
    return [
        Finding("Miscabled", name, (port,), f"by LLDP it {lldp_result.miscabled[port]}")
        for name, lldp_result in lldp_neighbours.items()
        for port in sorted(lldp_result.miscabled, key=natural)
    ]
