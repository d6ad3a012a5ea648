"""Watches the cluster's Nodes, and matches them to the hosts named in the cabling."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import NamedTuple
from weakref import WeakKeyDictionary

from railwright.api.base import GROUP
from railwright.k8s.client import KubeClient
from railwright.k8s.kinds import NODE, Json
from railwright.k8s.watch import Watch
from railwright.planner.ports.tally import Tally
from railwright.topology.node_names import NodeNames
from railwright.topology.topology import Topology
from railwright.workloads.kueue import HOSTNAME_LABEL


class Node(NamedTuple):
    name: str
    labels: dict[str, str]
    """Only Railwright's labels, so that other changes to the Node wake nothing."""
    hostname: str
    """Its hostname label, by which Kueue knows it."""


def reduce_node(node: Json) -> Node:
    labels = node["metadata"].get("labels", {})
    ours = {key: value for key, value in labels.items() if f".{GROUP}/" in key}
    return Node(node["metadata"]["name"], ours, labels.get(HOSTNAME_LABEL, ""))


class Nodes:
    def __init__(self, client: KubeClient) -> None:
        self.watch = Watch(client, NODE.metadata, reduce_node, self._on_node)
        self.labels: dict[str, dict[str, str]] = {}
        """Railwright's labels on each Node."""
        self.listeners: list[Callable[[str, bool], None]] = []
        """Called with a changed Node, and whether one of its short name was added or deleted."""
        self._namesakes: Tally[str, str] = Tally()
        self._by_hostname: Tally[str, str] = Tally()
        self._by_host: WeakKeyDictionary[NodeNames, dict[str, list[str]]] = WeakKeyDictionary()

    def by_host(self, topology: Topology) -> dict[str, list[str]]:
        """Returns the Nodes that each cabled host may be. An exact match excludes the others."""
        names = topology.node_names
        if names not in self._by_host:
            found = defaultdict(list)
            for node in sorted(self.labels):
                for host in names.candidates(node):
                    found[host].append(node)
            self._by_host[names] = {h: [h] if h in own else own for h, own in found.items()}
        return self._by_host[names]

    def host_of(self, node: str, topology: Topology) -> str | None:
        """Returns a Node's name in the cabling, or None if it is absent or ambiguous."""
        host = topology.node_names.find(node)
        is_sure = host == node or self.by_host(topology).get(host or "", [node]) == [node]
        return host if is_sure else None

    def with_hostname(self, label: str) -> str:
        """Returns the one Node that has this hostname label, or else an empty string."""
        names = self._by_hostname[label]
        return next(iter(names)) if len(names) == 1 else ""

    def ambiguity_of(self, node: str, topology: Topology) -> str:
        """Returns why a Node's match with the cabling is ambiguous, or an empty string."""
        hosts = topology.node_names.candidates(node)
        if len(hosts) > 1:
            return f"Node {node} may be {' or '.join(hosts[:2])} in the Switches"
        rivals = self.by_host(topology).get(hosts[0], []) if hosts else []
        if len(rivals) > 1:
            return f"{hosts[0]} in the Switches may be Node {' or '.join(rivals[:2])}"
        return ""

    def _on_node(self, old: Node | None, new: Node | None) -> None:
        node = new or old
        assert node
        if new:
            self.labels[node.name] = new.labels
        else:
            self.labels.pop(node.name, None)
        for version, step in ((old, -1), (new, 1)):
            if version and version.hostname:
                self._by_hostname.add(version.hostname, version.name, step)
        names = {node.name}
        if may_rematch := not (old and new):
            self._by_host.clear()
            self._namesakes.add(short := node.name.partition(".")[0], node.name, 1 if new else -1)
            names |= self._namesakes[short]
        for listener, name in product(self.listeners, names):
            listener(name, may_rematch)
