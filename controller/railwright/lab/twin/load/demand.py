"""The load that the jobs would put on each link without congestion."""

from collections import defaultdict
from typing import NamedTuple

from railwright.lab.twin.load.network import Network
from railwright.lab.twin.load.paths import Pair, PortBuffer, Route, Router
from railwright.lab.twin.load.scenario import End, Job, SlowNic, WrongDscp
from railwright.lab.twin.load.sharing import Link

GBPS = 1e9 / 8
_DEFAULT_LOAD = 0.8


class Stream(NamedTuple):
    """The queue pairs of one pair of hosts that take one route."""

    job: str
    pair: Pair
    route: Route
    rate: float
    """Bytes a second, when the job runs at full speed."""


class Demand:
    def __init__(self, network: Network) -> None:
        self.network, self.router = network, Router(network)
        self.streams: list[Stream] = []
        self.nics: dict[End, Link] = {}
        """The link out of each host."""
        self.links: dict[End, Link] = {}
        """The link out of each switch port."""
        self.feeders: dict[PortBuffer, dict[PortBuffer, None]] = defaultdict(dict)
        """The priority groups that each queue's packets are charged to."""
        for job in network.scenario.jobs:
            self._add(job)

    def nic_speed(self, port: End) -> float:
        slow = self.network.fault(SlowNic, port)
        return min(self.network.speed(port), slow.gbps * GBPS if slow else float("inf"))

    def _add(self, job: Job) -> None:
        peers = defaultdict(list)
        for source, destination in job.pairs:
            peers[source].append(destination)
        for source, destinations in peers.items():
            rate = job.gbps * GBPS if job.gbps else _DEFAULT_LOAD * self.network.speed(source)
            wrong = self.network.fault(WrongDscp, source)
            # A host moves the queue pairs of a port channel's dead member to a working one.
            working = self.network.live_members(source)
            sender = source if source in working or not working else working[0]
            for destination in destinations:
                pair = Pair(sender, destination, wrong.dscp if wrong else job.dscp, job.queue_pairs)
                for route in self.router.routes(pair):
                    route_rate = rate * route.share / len(destinations)
                    self._add_stream(Stream(job.name, pair, route, route_rate))

    def _add_stream(self, stream: Stream) -> None:
        self.streams.append(stream)
        source = stream.pair.source
        if source not in self.nics:
            self.nics[source] = Link(self.nic_speed(source), {0: 1})
        uses = [self.nics[source].uses[0][stream.job]]
        for group, _, queue in stream.route.hops:
            if not queue:
                continue
            if queue.end not in self.links:
                self.links[queue.end] = Link(self.nic_speed(queue.end))
            link, asic = self.links[queue.end], self.network.asics[queue.switch]
            if queue.number not in link.weights:
                link.weights[queue.number] = asic.weight(queue.port, queue.number)
            uses.append(link.uses[queue.number][stream.job])
            self.feeders[queue][group] = None
        for use in uses:
            use.rate += stream.rate
            use.queue_pairs += stream.pair.queue_pairs * stream.route.share
