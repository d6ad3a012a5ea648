"""A fabric's locality as the lines of Slurm's topology.conf."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from railwright.common.grouping import multimap
from railwright.common.hostlists import compress
from railwright.configdb.config import natural
from railwright.topology.locality import Locality, shortened, with_digest
from railwright.topology.topology import Topology

_Path = tuple[str, ...]
"""The names of the switches above a node, from the top."""
_OFF_FABRIC = "off-fabric"


class SlurmTopology:
    def __init__(self, topology: Topology, nodes: Collection[str] | None = None) -> None:
        """`nodes` are Slurm's, as it spells them. By default they are all those that are cabled."""
        locality, networks = Locality(topology), _networks(topology)
        self.paths: dict[str, _Path] = {}
        self.uncabled: list[str] = []
        for node in locality.places if nodes is None else nodes:
            host = topology.node_names.find(node.lower()) or ""
            if place := locality.places.get(host):
                names = (f"{level}-{getattr(place, level)}" for level in locality.levels)
                self.paths[node] = (f"network-{networks[host]}", *names)
            else:
                self.uncabled.append(node)

    def tree(self) -> Iterator[str]:
        """Slurm lets a job span only the nodes below one switch, so unlinked parts get no root."""
        lines: dict[str, str] = {}

        def add(paths: Mapping[str, _Path], depth: int) -> str:
            path = next(iter(paths.values()))
            if depth + 1 == len(path):
                members = f"Nodes={compress(paths)}"
            else:
                children = [add(own, depth + 1) for own in _split(paths, depth + 1)]
                if len(children) == 1:
                    return children[0]
                members = f"Switches={','.join(children)}"
            name = shortened(path[depth])
            name = with_digest(name, repr(path)) if name in lines else name
            lines[name] = members
            return name

        for network in _split(self.paths, 0):
            add(network, 0)
        if self.uncabled:  # Slurm needs every node to be under some switch.
            lines[_OFF_FABRIC] = f"Nodes={compress(self.uncabled)}"
        return (f"SwitchName={name} {members}" for name, members in lines.items())

    def blocks(self) -> Iterator[str]:
        """A block is a scale-up domain if any is declared, or else the nodes on the same leaves."""
        nodes = multimap((path, node) for node, path in self.paths.items())
        paths = sorted(nodes, key=lambda path: [*map(natural, path)])
        for path in paths:
            yield f"BlockName={shortened(path[-1])} Nodes={compress(nodes[path])}"
        base = min(map(len, nodes.values()))
        yield f"BlockSizes={','.join(str(base * count) for count in sorted(_alignments(paths)))}"


def _split(paths: Mapping[str, _Path], depth: int) -> list[dict[str, _Path]]:
    parts: dict[str, dict[str, _Path]] = defaultdict(dict)
    for node, path in paths.items():
        parts[path[depth]][node] = path
    return [parts[name] for name in sorted(parts, key=natural)]


def _alignments(paths: list[_Path]) -> set[int]:
    """Returns the numbers of blocks that match a level, since Slurm only pairs blocks in order."""
    counts = {1}
    for depth in range(1, len(paths[0])):
        *full, last = (
            len(own) for own in multimap((path[:depth], path) for path in paths).values()
        )
        count = full[0] if full else last
        if count.bit_count() == 1 and last <= count and all(size == count for size in full):
            counts.add(count)
    return counts


def _networks(topology: Topology) -> dict[str, str]:
    """Names, for each node, the first of all the switches that it has some path to."""
    links: dict[str, set[str]] = defaultdict(set)
    boxes = {
        name: chassis.name if (chassis := switch.spec.chassis) else name
        for name, switch in topology.switches.items()
    }
    for name, switch in topology.switches.items():
        for peer in (port.peer for port in switch.spec.ports):
            if far := f"node {peer.node}" if peer.node else boxes.get(peer.switch or ""):
                links[boxes[name]].add(far)
                links[far].add(boxes[name])
    first: dict[str, str] = {}
    for start in sorted(boxes.values(), key=natural):
        unseen = [start]
        while unseen:
            if (end := unseen.pop()) not in first:
                first[end] = start
                unseen += links[end]
    return {node: first[f"node {node}"] for node in topology.nodes}
