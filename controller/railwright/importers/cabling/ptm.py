"""Converts a topology.dot, the cabling plan of Cumulus PTM and NVIDIA Air, into sheet rows."""

from collections import defaultdict
from collections.abc import Iterator

from railwright.importers.cabling.columns import read_header
from railwright.importers.cabling.dot import Attributes, Edge, Graph
from railwright.importers.cabling.problems import Problems, Terms

TERMS = Terms(
    row="line",
    has_columns=False,
    give_role='say which, like "name" [function="leaf"]: leaf, spine, host or external',
    give_hwsku="give --hwsku or a hwsku attribute",
)

_OF_NODE = {
    "role": ("role", "function"),
    "management": ("mgmt_ip",),
    "hwsku": ("hwsku",),
    "breakout": ("breakout",),
    "site": ("site",),
}
"""For each column of an end, the attributes that fill it."""
_PORTS = ("tailport", "headport")
_LAYOUT = {"len", "labeldistance"}
"""Graphviz's own attributes, which set how long an edge is drawn."""
_MOST_ATTRIBUTES = 64


class EdgeTable:
    dot_is_decimal = True

    def __init__(self, text: str, problems: Problems) -> None:
        self.skipped: dict[str, list[int]] = defaultdict(list)
        self._graph = Graph(text, problems)
        first_at: dict[str, int] = {}
        for edge in self._graph.edges:
            for name in edge.attributes:
                first_at.setdefault(name, edge.line)
        self._of_edge = [name for name in first_at if _is_of_cable(name)][:_MOST_ATTRIBUTES]
        of_ends = (f"{side} {what}" for side in "AB" for what in ("device", "port", *_OF_NODE))
        self.header = read_header([*of_ends, *self._of_edge])
        for first, second in (*self.header.clashes, *self.header.lengths.clashes):
            problem = f"the attribute {second.title} may say the same as {first.title}"
            problems.of_row(first_at[second.title], problem, "use one name throughout")
        problems.raise_any()
        of_nodes = {name for node in self._graph.nodes.values() for name in node}
        self.unread = sorted(
            of_nodes.difference(*_OF_NODE.values())
            | first_at.keys() - {*self._of_edge, *_PORTS}
            | {column.title for column in self.header.unread}
        )

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        attributes = {name: _cells(node) for name, node in self._graph.nodes.items()}
        for edge in self._graph.edges:
            cells = []
            for name, port in _ends(edge):
                cells += [name, port, *attributes.get(name, [""] * len(_OF_NODE))]
            if any(attributes[name][0].lower() == "fake" for name, _ in (edge.tail, edge.head)):
                self.skipped["cables to a fake device"].append(edge.line)
            else:
                yield edge.line, cells + [edge.attributes.get(name, "") for name in self._of_edge]


def _is_of_cable(attribute: str) -> bool:
    header = read_header([attribute])
    is_length = header.lengths.is_present and attribute not in _LAYOUT
    return is_length or bool(header.of_cable)


def _cells(attributes: Attributes) -> list[str]:
    return [next(filter(None, map(attributes.get, names)), "") for names in _OF_NODE.values()]


def _ends(edge: Edge) -> Iterator[tuple[str, str]]:
    for (name, port), attribute in zip((edge.tail, edge.head), _PORTS, strict=True):
        if port := edge.attributes.get(attribute, port):
            yield name, port
        else:  # Both may be in one pair of quotes.
            yield name.partition(":")[::2]
