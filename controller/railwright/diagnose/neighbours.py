"""Finds other jobs that fill the links that this job needs.

A link's counters do not identify senders. But any traffic on a switch's uplinks beyond what the
job's own NICs below it sent is someone else's, and likewise downwards. Also, a collective that
extends beyond the switch sends at least one NIC's traffic out on each rail.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from railwright.common.text import counted, listed
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.rules_of_thumb import CROWDED, FULL, HELD_BACK, IDLE, SKEW
from railwright.topology.cabling import PortId

_Rate = Callable[[PortId], float]


def check_neighbours(view: PathView) -> Iterator[Finding | Note]:
    job, crowded, narrow = view.job, defaultdict(list), []
    for switch, uplinks in job.uplinks.items():
        for is_up in (True, False):
            if finding := _crowding(view, switch, uplinks, is_up=is_up):
                crowded[finding.culprit].append(finding)
        if all(view.load(port) >= FULL for port in uplinks):
            narrow.append(switch)
    if narrow and not crowded:
        yield Note(f"Every uplink of {listed(narrow)} is full; `predict` says what would help.")
    # A neighbour fills both the uplinks and the downlinks of its leaves, which is one cause.
    for findings in crowded.values():
        first, *rest = sorted(findings, key=lambda each: -round(each.figures["othersShare"], 2))
        also = (*first.also, *(port for finding in rest for port in finding.ports))
        yield replace(first, also=also)
    if sharing := sorted({key for port in job.hosts for key in job.neighbours.get(port, ())}):
        yield Note(f"It shares NICs with {listed(sharing)}, and counters cannot tell them apart.")


def _crowding(view: PathView, switch: str, uplinks: list[PortId], *, is_up: bool) -> Finding | None:
    job = view.job
    outer: _Rate = view.sent_gbps if is_up else view.received_gbps
    inner: _Rate = view.received_gbps if is_up else view.sent_gbps
    full = [port for port in uplinks if outer(port) >= FULL * view.gbps(port)]
    total = sum(map(outer, uplinks))
    # If the other uplinks have spare capacity, the cause is hashing and not a neighbour.
    if not full or max(map(outer, full)) > (1 + SKEW) * total / len(uplinks):
        return None
    ours, theirs = _below(view, switch, inner)
    own, line = sum(map(inner, ours)), sum(map(view.gbps, ours))
    if not theirs or not IDLE * line <= own < HELD_BACK * line:
        return None
    others = total - own
    if others < CROWDED * total and switch not in job.leaves:
        theirs = _least_crossing(view, switch, inner)
        others = min(theirs.total(), total)
    if others < CROWDED * total:
        return None
    (culprit, gbps), *_ = theirs.most_common()
    first, *rest = full if is_up else [job.links[port] for port in full]
    way, verb = ("up from", "sends") if is_up else ("down to", "takes")
    evidence = (
        f"the way {way} {switch} is full on {len(full)} of {counted(len(uplinks), 'link')}; "
        f"{culprit} {verb} {gbps:,.0f} Gb/s there, and this job {own:,.0f} of {line:,}"
    )
    remedy = "place the two on different leaves, or give one a class of its own with a weight"
    figures = {"othersShare": others / total, "neighbourGbps": gbps, "ownGbps": own}
    return Finding(Cause.NOISY_NEIGHBOUR, first, evidence, remedy, figures, tuple(rest), culprit)


def _below(view: PathView, switch: str, rate: _Rate) -> tuple[list[PortId], Counter[str]]:
    """Returns the job's ports below a switch, and other users' Gb/s that can leave their leaf."""
    job, ours, theirs = view.job, [], Counter[str]()
    switches = [*view.topology.redundancy.mates(switch)]
    for name in switches:
        for port in job.ports_of(name):
            far = view.topology.far_end(port)
            if port in job.claim.ports:
                ours.append(port)
            elif not far and rate(port) and _leaves_its_leaf(view, port):
                theirs.update({job.user_of(port): rate(port)})
            elif far and job.tier(far.switch) < job.tier(name) and far.switch not in switches:
                if far.switch in view.activities:
                    switches.append(far.switch)
                elif far.switch not in job.leaves and rate(port):
                    theirs.update({_users_of(view, far.switch): rate(port)})
    return ours, theirs


def _least_crossing(view: PathView, switch: str, rate: _Rate) -> Counter[str]:
    """Returns the least Gb/s that each other job sends through a switch, given its peers."""
    job, ports, crossing = view.job, view.topology.ports, Counter[str]()
    below = job.below[switch]
    tier = (name for name in job.uplinks if job.tier(name) == job.tier(switch))
    peers = sum(not below.isdisjoint(job.below[name]) for name in tier)
    for key, claim in job.others.items():
        beyond = {ports[port].peer.rail for port in claim.ports if port.switch not in below}
        rails = defaultdict(list)
        for port in claim.ports - job.claim.ports:
            if port.switch in below and view.is_counted(port):
                rails[ports[port].peer.rail].append(rate(port))
        crossing.update({key: sum(min(rails[rail]) for rail in beyond & rails.keys()) / peers})
    return crossing


def _leaves_its_leaf(view: PathView, port: PortId) -> bool:
    """Whether the port's user is unknown, or has a port on the same rail of another leaf."""
    job, ports = view.job, view.topology.ports
    claims = [job.others[key] for key in job.neighbours.get(port, ())]
    rail = ports[port].peer.rail
    peers = (peer for claim in claims for peer in claim.ports if peer.switch != port.switch)
    return not claims or any(ports[peer].peer.rail in (rail, None) for peer in peers)


def _users_of(view: PathView, switch: str) -> str:
    jobs = {key for port in view.job.ports_of(switch) for key in view.job.neighbours.get(port, ())}
    return listed(sorted(jobs)) or f"whatever is under {switch}"
