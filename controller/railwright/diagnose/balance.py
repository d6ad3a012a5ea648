"""Finds uplinks whose load is more uneven than ECMP hashing explains.

Counters do not count flows, but they bound them: no flow is larger than its NIC's traffic divided
by its queue pairs. With n such flows, a fair hash gives one of k links a share x with a probability
of at most exp(-n KL(x, 1/k)), by Chernoff's bound. A few large flows can therefore land anywhere.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from railwright.common.text import counted, listed
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.hops import balancing_of
from railwright.diagnose.rules_of_thumb import ALL_TO_ALL_PEERS, CHANCE, IDLE, SKEW
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim

_SPRAYED = 10_000
"""The number of flows to assume under per-packet spraying."""

_Choices = dict[PortId, Sequence[PortId]]
"""What one hash chooses between: next hops or a port channel's members, each by its first port."""


def check_balance(view: PathView) -> Iterator[Finding | Note]:
    groups, largest = [*_equal_choices(view)], _largest_flows(view)
    tests, collided = 2 * sum(map(len, groups)), list[PortId]()
    for choices in groups:
        rates = {port: sum(map(view.sent_gbps, ports)) for port, ports in choices.items()}
        first, total = next(iter(choices)), sum(rates.values())
        capacity = sum(view.gbps(port) for ports in choices.values() for port in ports)
        if total < IDLE * capacity or not largest[first.switch]:
            continue
        is_sprayed = balancing_of(view.configs[first.switch], first.name) == "Packet"
        is_sprayed &= not _is_one_channel(view, choices)
        flows = _SPRAYED if is_sprayed else total / largest[first.switch]
        even = total / len(rates)
        skewed = [port for port in rates if abs(rates[port] - even) >= SKEW * even]
        surprises = {p: flows * _divergence(rates[p] / total, even / total) for p in skewed}
        if surprises and max(surprises.values()) > math.log(tests / CHANCE):
            # With two links, both are equally unlikely, so report the busier.
            worst = max(skewed, key=lambda port: (round(surprises[port], 6), rates[port]))
            yield _uneven(view, worst, choices, rates, flows)
        else:
            collided += [port for port in skewed if rates[port] > even]
    if collided:
        yield Note(
            f"Flows collide on {listed(dict.fromkeys(collided))}, as hashing so few of them may. "
            "More nic.queuePairs in the profile would spread them."
        )


def _equal_choices(view: PathView) -> Iterator[_Choices]:
    """A port channel is one next hop whatever its width, and then hashes over its members."""
    job = view.job
    for uplinks in job.uplinks.values():
        alike: dict[tuple[int, int], _Choices] = defaultdict(dict)
        for port in uplinks:
            members, far = job.members(port), job.links[port].switch
            if all(map(view.is_counted, members)) and not job.is_drained(far):
                alike[job.tier(far), view.gbps(port)][members[0]] = members
        for hops in alike.values():
            channels: list[_Choices] = [{p: (p,) for p in members} for members in hops.values()]
            yield from (choices for choices in (hops, *channels) if len(choices) > 1)


def _is_one_channel(view: PathView, choices: _Choices) -> bool:
    return len({view.topology.ports[port].link for port in choices}) == 1


def _largest_flows(view: PathView) -> dict[str, float]:
    """Returns, for each switch, the highest rate in Gb/s that one upward flow can have."""
    job, largest = view.job, dict[str, float]()
    claims = {job.key: job.claim} | job.others
    flows = {key: _flows_per_nic(view, claim) for key, claim in claims.items()}

    def through(port: PortId) -> float:
        gbps = view.received_gbps(port)
        if far := view.topology.far_end(port):
            is_below = job.tier(far.switch) < job.tier(port.switch)
            return min(gbps, largest.get(far.switch, gbps)) if is_below else 0.0
        users = [*job.neighbours.get(port, ()), *[job.key] * (port in job.claim.ports)]
        return min(gbps, view.nic_gbps(port) / min((flows[key] for key in users), default=1))

    for switch in sorted(view.activities, key=job.tier):
        asics = view.topology.redundancy.mates(switch)
        largest[switch] = max((through(p) for a in asics for p in job.ports_of(a)), default=0.0)
    return largest


def _flows_per_nic(view: PathView, claim: Claim) -> int:
    if not claim.profile:
        return 1
    spec, peers = claim.profile.spec, 1
    if spec.collective == "AllToAll":
        nodes = {view.topology.ports[port].peer.node for port in claim.ports}
        peers = min(max(len(nodes) - 1, 1), ALL_TO_ALL_PEERS)
    return peers * (spec.nic.queue_pairs if spec.nic else 1)


def _divergence(seen: float, fair: float) -> float:
    """Returns the Kullback-Leibler divergence between two Bernoulli distributions."""
    sides = (seen, fair), (1 - seen, 1 - fair)
    return sum(p * math.log(p / q) for p, q in sides if p > 0)


def _uneven(
    view: PathView, port: PortId, choices: _Choices, rates: dict[PortId, float], flows: float
) -> Finding:
    even, channel = sum(rates.values()) / len(rates), view.topology.ports[port].port_channel
    spread = "spraying" if flows == _SPRAYED else f"hashing {counted(int(flows), 'flow')} or more"
    it, among = channel or "it", "uplinks"
    remedy = (
        "check that the hash takes in the UDP source port and differs between tiers "
        "(`show switch-hash global`), and that routes have every uplink as a next hop"
    )
    if _is_one_channel(view, choices):
        it, among = "it", f"members of {channel}"
        remedy = (
            "check that the LAG hash takes in the UDP source port and differs from the ECMP hash "
            "(`show switch-hash global`), and that `show interfaces portchannel` selects them all"
        )
    evidence = (
        f"{it} carries {rates[port]:,.0f} Gb/s, where an even share of {len(rates)} {among} is "
        f"{even:,.0f}; {spread} does not explain that"
    )
    figures = {"sentGbps": rates[port], "evenGbps": even, "uplinks": len(rates)}
    return Finding(Cause.UNEVEN_UPLINKS, port, evidence, remedy, figures, (*choices[port][1:],))
