"""Compares a perftest run with the speed of the ports that it ran between."""

from railwright.diagnose.benchmarks.job import BenchmarkedJob
from railwright.diagnose.benchmarks.results import Comparison, Figures, not_comparable
from railwright.diagnose.benchmarks.runs import PerftestRun, size_text, unsteadiness
from railwright.predict.collectives import PAYLOAD_SHARE
from railwright.topology.addresses import subnet
from railwright.topology.cabling import PortId

_LARGE_BYTES = 2**16
"""perftest's default size. Below it the NIC's message rate may be the limit."""
_FULL_MTU = 4096
_RERUN = "Run it between two of the job's nodes, on a NIC of this fabric."
_CHECK_HOSTS = (
    "On both hosts, check the NIC's PCIe width and speed (`lspci -vv`), its link speed, and that "
    "perftest runs on the NIC's NUMA node. Then try -q 4."
)


def compare(run: PerftestRun, job: BenchmarkedJob) -> Comparison:
    topology = job.topology
    ends = [port for address in run.addresses for port in topology.hosts_in(subnet(address))]
    if incomparable := _why_not_comparable(run, job, ends):
        return incomparable
    # If the log has no addresses, use the job's NICs with that device name, or else all of them.
    own = job.claim.ports & topology.hosts.keys()
    named = [port for port in own if topology.hosts[port].nic == run.settings.get("Device")]
    ports = ends if len(ends) == 2 else named or list(own)
    speeds = {speed for port in ports if (speed := topology.speed(port))}
    if not speeds or (len(speeds) > 1 and ports is not ends):
        reason = "The log does not show which ports it used, and the job's ports differ in speed."
        return not_comparable(reason, "Write a FabricIntent with only the NICs that it used.")
    ways = 2 if run.is_bidirectional else 1
    large = [row for row in run.rows if row.size_bytes >= _LARGE_BYTES]
    best, line_rate = max(large, key=lambda row: row.best), ways * min(speeds) * PAYLOAD_SHARE / 8
    figures = Figures(best.size_bytes, best.best, line_rate, line_rate, line_rate, line_rate)
    if figures.verdict == "Faster" and any(topology.ports[port].port_channel for port in ports):
        reason = "It is faster than one member of a port channel, so it was not a single flow."
        return not_comparable(reason, "Run it with -q 1.")
    if figures.verdict == "Faster":
        reason = f"It is faster than a {min(speeds)}G port can be, so it did not run over one."
        return not_comparable(reason, _RERUN)
    if unsteady := unsteadiness(large):
        return Comparison(figures, "Fabric", [unsteady], [job.try_explain])
    if figures.verdict == "Slower":
        return _why_slower(run, figures, job, ports)
    reason = f"It fills a {min(speeds)}G port, so both NICs and one path between them are healthy."
    return Comparison(figures, None, [reason], ["Run all_reduce_perf to load every path at once."])


def _why_not_comparable(
    run: PerftestRun, job: BenchmarkedJob, ends: list[PortId]
) -> Comparison | None:
    largest = max(row.size_bytes for row in run.rows)
    if run.settings.get("Link type", "Ethernet") != "Ethernet":
        return not_comparable("It ran over InfiniBand, and not over this fabric.", _RERUN)
    if len(run.addresses) == 1:
        return not_comparable("Both ends are one NIC, so it never crossed the fabric.", _RERUN)
    if other := next((port for port in ends if port not in job.claim.ports), None):
        reason = f"It ran over {job.topology.describe(other)}, which is not {job.key}'s."
        return not_comparable(reason, _RERUN)
    if largest < _LARGE_BYTES:
        reason = f"Its largest message is {size_text(largest)}, too small to fill a link."
        return not_comparable(reason, "Run ib_write_bw with -s 1048576.")
    return None


def _why_slower(
    run: PerftestRun, figures: Figures, job: BenchmarkedJob, ports: list[PortId]
) -> Comparison:
    mtu = run.settings.get("Mtu", "").removesuffix("[B]")
    reasons = []
    if mtu.isdecimal() and int(mtu) < _FULL_MTU:
        reasons.append(f"Its MTU is {mtu} and not {_FULL_MTU}, which adds header overhead.")
    if len(leaves := {port.switch for port in ports}) == 1:
        reasons.insert(0, f"Both ends are on {leaves.pop()}, so it had no uplink to share.")
        return Comparison(figures, "Host", reasons, [_CHECK_HOSTS, job.try_explain])
    reasons.insert(0, "Between two leaves, a slow host and a shared or slow uplink look alike.")
    if len(ports) > 2:
        reasons[0] = "The log does not show whether it crossed an uplink, which may be shared."
    step = "Run it between two nodes of one leaf: if it is fast there, suspect the uplinks."
    return Comparison(figures, "Unknown", reasons, [step, _CHECK_HOSTS])
