"""Infers each switch's tier from where the hosts are and how the switches are linked."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from typing import Literal

from railwright.importers.switches.survey import Survey

Role = Literal["Leaf", "Spine", "SuperSpine"]
LikelyPeer = Literal["host", "likely host", "BGP peer", "other"]
"""What a port in use seems to face, before its switch's role is known."""

_BY_TYPE: dict[str, Role] = {
    "torrouter": "Leaf",
    "backendtorrouter": "Leaf",
    "backendleafrouter": "Spine",
    "spinerouter": "SuperSpine",
}
"""`LeafRouter` is ignored, because it is a stock image's default."""


def declared_role(survey: Survey) -> Role | None:
    return _BY_TYPE.get(_type(survey))


def _type(survey: Survey) -> str:
    return str(survey.metadata.get("type", "")).lower()


def _stem(survey: Survey) -> str:
    return re.sub("[0-9]+", "", survey.name)


class Roles:
    """Topology decides first, since templates often give all switches the same type or name."""

    def __init__(
        self,
        surveys: Mapping[str, Survey],
        linked: Mapping[str, Set[str]],
        ports: Mapping[str, Counter[LikelyPeer]],
    ) -> None:
        self._surveys, self._linked, self._ports = surveys, linked, ports
        self._leaves = {name for name in surveys if self._has_hosts(name)}
        self._leaves |= {name for name in surveys if self._is_leaf_with_no_known_host(name)}
        self._leaves |= {name for name in surveys if self._is_empty_leaf(name)}

    def of(self, switch: str) -> Role:
        near = self._linked[switch]
        if switch in self._leaves:
            return "Leaf"
        if near & self._leaves:
            return "Spine"
        if self._is_near_a_leaf(switch) or self._distinct_role(switch) == "SuperSpine":
            return "SuperSpine"
        return "Spine"

    def _is_near_a_leaf(self, switch: str) -> bool:
        return any(self._leaves & {other, *self._linked[other]} for other in self._linked[switch])

    def _share(self, switch: str, *kinds: LikelyPeer) -> float:
        ports = self._ports[switch]
        return sum(ports[kind] for kind in kinds) / (ports.total() or 1)

    def _has_hosts(self, switch: str) -> bool:
        """Whether hosts dominate. A spine may have a few unnamed routed ports, as for storage."""

        def likelihood(name: str) -> tuple[float, bool]:
            return self._share(name, "host", "likely host"), self._ports[name]["host"] > 0

        share, is_known = own = likelihood(switch)
        if is_known or not share:
            return is_known
        if not self._linked[switch]:
            return "spine" not in switch
        return share > 0.5 or all(likelihood(other) <= own for other in self._linked[switch])

    def _distinct_role(self, switch: str) -> Role | None:
        """Returns the role of the switch's type, if a linked switch has a different type."""
        survey = self._surveys[switch]
        differs = any(_type(self._surveys[o]) != _type(survey) for o in self._linked[switch])
        return declared_role(survey) if differs else None

    def _is_leaf_with_no_known_host(self, switch: str) -> bool:
        """Detects a leaf whose hosts speak BGP and are not named, or are not yet cabled."""
        if switch in self._leaves or self._is_near_a_leaf(switch):
            return False
        near, share = self._linked[switch], self._share(switch, "BGP peer")
        if not near:
            is_alone = len(self._surveys) == 1 and share > 0 and "spine" not in switch
            return is_alone or declared_role(self._surveys[switch]) == "Leaf" or "leaf" in switch
        named = {name: self._is_called_a_leaf(name) for name in (switch, *near)}
        if any(named.values()):
            return named[switch]
        # A spine whose leaves were not imported also has such peers.
        return not self._leaves and share > max(self._share(other, "BGP peer") for other in near)

    def _is_called_a_leaf(self, switch: str) -> bool:
        by_name = "leaf" in switch and not all("leaf" in name for name in self._linked[switch])
        return by_name or self._distinct_role(switch) == "Leaf"

    def _is_empty_leaf(self, switch: str) -> bool:
        """Detects a leaf with no hosts, which within one pod is linked like a super-spine."""
        near = self._linked[switch]
        if switch in self._leaves or not near or near & self._leaves:
            return False
        own, above = self._surveys[switch], [self._surveys[name] for name in near]
        leaves = self._linked[min(near)] & self._leaves
        beside = [self._surveys[leaf] for leaf in leaves if near <= self._linked[leaf]]
        if beside and self._share(switch, "BGP peer") >= 0.5 and "spine" not in switch:
            return True
        return any(
            trait(own) in map(trait, beside) and trait(own) not in map(trait, above)
            for trait in (_type, _stem)
        )
