"""Checks where hosts are cabled: each leaf to one rail, each scale-up domain to one switch."""

from collections import Counter, defaultdict
from collections.abc import Collection

from railwright.api.layout import Layout
from railwright.common.text import counted, listed
from railwright.topology.cabling import PortId
from railwright.verify.findings import Finding, Report
from railwright.verify.transport.network import Network, Node


class Rails:
    """Checks rail alignment. A leaf's rail is the one that most of its host ports name."""

    def __init__(self, network: Network) -> None:
        self._topology = topology = network.topology
        self._ports: dict[str, dict[int | None, list[PortId]]] = {}
        for port in topology.hosts:
            if port.switch in network.node_of:
                rails = self._ports.setdefault(port.switch, defaultdict(list))
                rails[topology.ports[port].peer.rail].append(port)
        self._own = {
            leaf: max(rails, key=lambda rail: (rail is not None, len(rails[rail])))
            for leaf, rails in self._ports.items()
        }

    @property
    def alignment(self) -> tuple[int, int]:
        """The number of leaves that serve a single rail, and of those whose hosts name any."""
        named = [leaf for leaf, rail in self._own.items() if rail is not None]
        return sum(len(self._ports[leaf]) == 1 for leaf in named), len(named)

    def is_stray(self, leaf: str, rail: int) -> bool:
        return rail in self._ports.get(leaf, ()) and rail != self._own[leaf]

    def check(self, layout: Layout | None, cut_off: Collection[str], report: Report) -> None:
        """Reports ports on the wrong leaf. Those on `cut_off` leaves cannot reach their rail."""
        is_declared = layout is not None and layout.rails == "Aligned"
        for leaf, rails in self._ports.items():
            own = self._own[leaf]
            if is_declared and None in rails:
                message = "the layout aligns rails, and these hosts name none"
                names = tuple(port.name for port in rails[None])
                report.add(Finding("RailMisaligned", leaf, names, message, "", "add peer.rail"))
            strays = [port for rail in rails if rail not in (own, None) for port in rails[rail]]
            if not strays or (layout and not is_declared and leaf not in cut_off):
                continue
            peer = self._topology.ports[strays[0]].peer
            message = (
                f"it serves rail {own} on {counted(len(rails[own]), 'port')} and others on "
                f"{len(strays)}, such as {peer.node} {peer.nic} of rail {peer.rail}"
            )
            remedy = "move each to a leaf of its rail, or correct its peer.rail"
            if leaf in cut_off:
                message += ", which has no route to the rest of that rail"
            else:
                remedy += ", or declare layout.rails: Mixed"
            names = tuple(port.name for port in strays)
            finding = Finding("RailMisaligned", leaf, names, message, "", remedy)
            report.add(finding, fails=is_declared or leaf in cut_off, like=remedy)


def check_domains(network: Network, layout: Layout | None, report: Report) -> None:
    topology = network.topology
    members: dict[tuple[str, int], dict[Node, list[PortId]]] = defaultdict(dict)
    for host, ports in topology.nodes.items():
        domains = {p: topology.ports[p].peer.domain for p in ports if p.switch in network.node_of}
        votes = Counter(domains.values())
        usual = max(votes, key=lambda domain: (votes[domain], domain is not None), default=None)
        for port, domain in domains.items():
            if domain != usual:
                message = (
                    f"it puts {host} in domain {domain or 'none'}, but "
                    f"{counted(votes[usual], 'other port')} put it in {usual or 'none'}"
                )
                remedy = "give all the node's ports one peer.domain"
                finding = Finding("DomainMismatch", port.switch, (port.name,), message, "", remedy)
                report.add(finding, fails=layout is not None, like=(domain, usual))
            if topology.is_scale_up:
                node = network.node_of[port.switch]
                members[usual or host, node.plane].setdefault(node, []).append(port)
    for (domain, plane), by_node in members.items():
        main, *others = sorted(by_node, key=lambda node: -len(by_node[node]))
        for port in (port for node in others for port in by_node[node]):
            message = (
                f"domain {domain} is not one hop across in plane {plane}: it has "
                f"{counted(len(by_node[main]), 'port')} on {main.name}, and more on "
                f"{listed(node.name for node in others)}"
            )
            remedy = f"move them to {main.name}, or correct their domain or this switch's plane"
            finding = Finding("DomainSplit", port.switch, (port.name,), message, "", remedy)
            report.add(finding, like=domain)
