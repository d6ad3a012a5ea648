"""Traces each queue pair hop by hop, from its host to its peer or to where it is dropped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from railwright.lab.twin.load.network import Network
from railwright.lab.twin.load.scenario import End, SkewedHash
from railwright.lab.twin.packets import ROCE, is_deny_rule, rules_hit

# A smaller share of a pair's bytes is hashed instead of sprayed, to bound the number of paths.
_FINEST_SPRAY = 1 / 32


class PortBuffer(NamedTuple):
    """A port's ingress priority group or egress queue."""

    switch: str
    port: str
    number: int

    @property
    def end(self) -> End:
        return self.switch, self.port

    def __str__(self) -> str:
        return f"{self.port}:{self.number}"


class Hop(NamedTuple):
    group: PortBuffer
    rules: Sequence[str]
    queue: PortBuffer | None
    """None if a rule drops the traffic, or there is no route."""


class Route(NamedTuple):
    hops: tuple[Hop, ...]
    share: float
    """The share of the pair's bytes that takes this route."""

    @property
    def arrives(self) -> bool:
        return bool(self.hops and self.hops[-1].queue)


@dataclass(frozen=True)
class Pair:
    source: End
    destination: End
    dscp: int
    queue_pairs: int


class _Branch(NamedTuple):
    """The queue pairs that have taken the same hops so far, as they enter a switch."""

    entry: End
    flows: list[int]
    share: float
    behind: tuple[Hop, ...]


class Router:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._filter = cache(self._rules_at)

    def routes(self, pair: Pair) -> list[Route]:
        if not self._network.is_live(pair.source):
            return [Route((), 1.0)]
        switch, port = pair.destination
        addresses = self._network.asics[switch].host_addresses(port) or ["0.0.0.0"]
        # If the host also has a tenant-prefix address, use the address that the sender may reach.
        permitted = (ip for ip in addresses if not self._filter(pair.source, ip, pair.dscp)[1])
        address = next(permitted, addresses[0]) if addresses[1:] else addresses[0]
        flows = list(range(pair.queue_pairs))
        return list(self._follow(pair, address, _Branch(pair.source, flows, 1.0, ())))

    def _follow(self, pair: Pair, address: str, branch: _Branch) -> Iterator[Route]:
        entry, _, share, behind = branch
        (switch, port), network = entry, self._network
        asic = network.asics[switch]
        traffic_class = asic.traffic_class(port, pair.dscp)
        group = PortBuffer(switch, port, asic.group(port, traffic_class))
        rules, is_dropped = self._filter(entry, address, pair.dscp)
        if is_last := network.cabling.router(switch) == network.cabling.router(pair.destination[0]):
            exits = network.live_members(pair.destination)
        else:
            exits = network.next_hops(switch, pair.destination[0], network.vrf(pair.source))
        if is_dropped or not exits or network.vrf(pair.source) != network.vrf(pair.destination):
            yield Route((*behind, Hop(group, rules, None)), share)
            return
        chosen = self._spread(pair, branch, exits)
        total = sum(map(len, chosen.values()))
        for out, its in chosen.items():
            queue = PortBuffer(*out, network.asics[out[0]].queue(out[1], traffic_class))
            hops = (*behind, Hop(group, rules, queue))
            part = share * len(its) / total
            if is_last:
                yield Route(hops, part)
            else:
                far = network.cabling.far[out]
                yield from self._follow(pair, address, _Branch(far, its, part, hops))

    def _rules_at(self, entry: End, address: str, dscp: int) -> tuple[list[str], bool]:
        """Returns the rules that a packet hits, and whether one of them drops it."""
        config = self._network.asics[entry[0]].config
        header = {**ROCE, "DSCP": dscp}
        rules = list(rules_hit(config, entry[1], address, header))
        return rules, any(is_deny_rule(config["ACL_RULE"][key]) for key in rules)

    def _spread(self, pair: Pair, branch: _Branch, exits: list[End]) -> dict[End, list[int]]:
        """Returns the queue pairs that leave by each port.

        A port channel is one next hop, and a second hash picks one of its members.
        """
        entry, flows, share, behind = branch
        if len(exits) == 1:
            return {exits[0]: flows}
        switch, network = entry[0], self._network
        asic = network.asics[switch]
        source, destination = " ".join(pair.source), " ".join(pair.destination)

        def hashed(flow: int, names: list[str], *salt: object) -> float:
            fields = {"IN_PORT": entry[1], "SRC_IP": source, "DST_IP": destination}
            fields |= dict.fromkeys(("L4_SRC_PORT", "RDMA_BTH_DEST_QP"), str(flow))
            return network.chance(switch, *(fields.get(name, "") for name in names), *salt)

        sprays = all(network.asics[name].sprays(port) for name, port in exits)
        is_even = sprays and share > _FINEST_SPRAY
        skews = (network.fault(SkewedHash, out) for out in exits if not is_even)
        skew = next(filter(None, skews), None)
        hops = network.bundled(out for out in exits if not skew or out != skew.port)
        chosen = defaultdict(list)
        for flow in flows:
            value = 0.0 if is_even else hashed(flow, asic.hash_fields, *(behind if sprays else ()))
            if skew and value < skew.share:
                chosen[skew.port].append(flow)
                continue
            value = (value - skew.share) / (1 - skew.share) if skew else value
            for members in hops if is_even else [hops[int(value * len(hops))]]:
                second = hashed(flow, asic.member_hash_fields, "member") if members[1:] else 0
                chosen[members[int(second * len(members))]].append(flow)
        return chosen
