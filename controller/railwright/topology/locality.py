"""Which nodes are near each other, as a strict tree that a scheduler can pack jobs into.

It follows the cabling as written, whatever a switch's state. A place is named after its first
switch and not numbered, so that neither growth nor a missing or stray cable moves a node.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple, TypeVar

from railwright.configdb.config import natural
from railwright.topology.cabling import Cabling

T = TypeVar("T")

LABEL_DOMAIN = ".topology.railwright.dev/"
"""The part of each label's key between the level and the fabric."""
ONLY_SITE = "default"
_LONGEST_LABEL = 63


class Place(NamedTuple):
    """A node's position, widest level first. Names are unique within a level."""

    site: str
    block: str
    """The nodes below the same spines."""
    leaves: str
    """The nodes on the same leaves: in a rail fabric, one for each rail."""
    domain: str
    """The scale-up domain, which may be the node alone."""


class _Box(NamedTuple):
    """A switch, or all the ASICs of a chassis."""

    site: str
    plane: int
    name: str


class Locality:
    def __init__(self, cabling: Cabling) -> None:
        self.fabric = cabling.fabric.name
        leaves, spines, declared = _links(cabling)
        nodes = _domains(leaves, declared)
        leaves_of_domain = {d: _usual(leaves[node] for node in nodes[d]) for d in nodes}
        groups = _gather(leaves_of_domain)
        # Without spines a group reaches no other, and is a block by itself.
        above = {
            name: frozenset().union(*(spines[leaf] for leaf in group.boxes)) or group.boxes
            for name, group in groups.items()
        }
        self.places: dict[str, Place] = {
            node: Place(_first(block.boxes).site, block_name, group, domain)
            for block_name, block in _gather(above).items()
            for group in block.members
            for domain in groups[group].members
            for node in nodes[domain]
        }
        self.levels: tuple[str, ...] = Place._fields if declared else Place._fields[:-1]
        """Where no domain is declared, that level would only repeat the nodes."""
        self.keys = tuple(label_key(level, self.fabric) for level in self.levels)

    def labels(self, node: str) -> dict[str, str]:
        """Returns a label for every level or for none, since Kueue skips a node that lacks one."""
        place = self.places.get(node, ())
        return {key: shortened(name) for key, name in zip(self.keys, place, strict=False)}


def label_key(level: str, fabric: str) -> str:
    return level + LABEL_DOMAIN + shortened(fabric)


def label_keys(fabric: str) -> list[str]:
    """Returns every label key that the fabric could have put on a Node."""
    return [label_key(level, fabric) for level in Place._fields]


def shortened(name: str) -> str:
    """Shortens a name of up to 253 characters to the 63 that a label allows."""
    return name if len(name) <= _LONGEST_LABEL else with_digest(name, name)


def with_digest(name: str, identity: str) -> str:
    return f"{name[:50].rstrip('-.')}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def _links(
    cabling: Cabling,
) -> tuple[dict[str, set[_Box]], dict[_Box, set[_Box]], dict[str, list[str]]]:
    """Each node's leaves, each leaf's spines, and the domains that each node's ports declare."""
    specs = {name: switch.spec for name, switch in cabling.switches.items()}
    boxes = {
        name: _Box(spec.site or ONLY_SITE, spec.plane, spec.chassis.name if spec.chassis else name)
        for name, spec in specs.items()
    }
    leaves, spines, declared = defaultdict(set), defaultdict(set), defaultdict(list)
    for name, spec in specs.items():
        box = boxes[name]
        for peer in (port.peer for port in spec.ports if spec.role == "Leaf"):
            if peer.node:
                leaves[peer.node].add(box)
                if peer.domain:
                    declared[peer.node].append(peer.domain)
            elif peer.switch in specs and specs[peer.switch].role == "Spine":
                # In the leaf's site, so that a spine between two sites does not make them one.
                spines[box].add(boxes[peer.switch]._replace(site=box.site))
    return leaves, spines, declared


def _domains(
    leaves: Mapping[str, Set[_Box]], declared: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Returns each scale-up domain's nodes. A domain is never split, as its GPUs are closest."""
    found = defaultdict(list)
    for node, boxes in leaves.items():
        name = _commonest(declared[node]) if node in declared else node
        found[node not in declared, name, _commonest(box.site for box in boxes)].append(node)
    domains: dict[str, list[str]] = {}
    for identity, nodes in sorted(found.items()):
        name = identity[1]
        domains[with_digest(name, repr(identity)) if name in domains else name] = nodes
    return domains


class _Group(NamedTuple):
    boxes: frozenset[_Box]
    members: list[str]


def _gather(boxes_of: Mapping[str, frozenset[_Box]]) -> dict[str, _Group]:
    """Groups members that share more than half of their boxes, named after the first box.

    A member is compared only with its group's fullest member, so that no chain joins two groups.
    """
    alike = defaultdict(list)
    for member, boxes in boxes_of.items():
        alike[boxes].append(member)
    members: dict[frozenset[_Box], list[str]] = {}
    fullest_on: dict[_Box, list[frozenset[_Box]]] = defaultdict(list)
    for boxes in sorted(alike, key=lambda boxes: (-len(boxes), -len(alike[boxes]), sorted(boxes))):
        shared = Counter(fullest for box in sorted(boxes) for fullest in fullest_on[box])
        nearest, count = shared.most_common(1)[0] if shared else (boxes, 0)
        if 2 * count > len(boxes):
            members[nearest] += alike[boxes]
        else:
            members[boxes] = [*alike[boxes]]
            for box in boxes:
                fullest_on[box].append(boxes)
    groups: dict[str, _Group] = {}
    taken: set[_Box] = set()
    for fullest, together in members.items():
        usual = _usual(boxes_of[member] for member in together)
        name = _first(usual - taken or usual).name
        taken |= usual
        name = with_digest(name, repr(sorted(fullest))) if name in groups else name
        groups[name] = _Group(usual, together)
    return groups


def _usual(sets: Iterable[Set[T]]) -> frozenset[T]:
    """Returns the items that most sets have, which leaves out what a stray cable leads to."""
    counts = Counter(item for items in sets for item in items)
    most = max(counts.values())
    return frozenset(item for item, count in counts.items() if 2 * count >= most)


def _commonest(names: Iterable[str]) -> str:
    counts = Counter(names)
    return min(counts, key=lambda name: (-counts[name], name))


def _first(boxes: Set[_Box]) -> _Box:
    site = _commonest(box.site for box in boxes)
    return min(boxes, key=lambda box: (box.site != site, box.plane, natural(box.name), box))
