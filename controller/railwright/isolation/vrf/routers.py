"""Tells from the ASIC's tables whether an interface is in the VRF that STATE_DB says.

The ASIC knows a VRF only as a virtual router's ID, and no table maps names to IDs. So a router is
identified by the interfaces in it that never move, such as uplinks. Failing those, each VRF must
have one router, and each router one VRF.
"""

from collections import defaultdict
from collections.abc import Container, Mapping


class Routers:
    def __init__(
        self, vrfs: Mapping[str, str], routers: Mapping[str, str], movable: Container[str]
    ) -> None:
        """`vrfs` and `routers` are by interface, as STATE_DB and the ASIC have them."""
        self._routers = routers
        self._fixed, self._all = _Pairs(), _Pairs()
        for interface in vrfs.keys() & routers.keys():
            for pairs in (self._all,) if interface in movable else (self._all, self._fixed):
                pairs.vrfs[routers[interface]].add(vrfs[interface])
                pairs.routers[vrfs[interface]].add(routers[interface])

    def vrfs_of(self, interface: str) -> set[str]:
        """Returns the VRFs that its router is known by."""
        return self._fixed.vrfs[self._routers.get(interface, "")]

    def contradicts(self, interface: str, vrf: str) -> bool:
        """Whether it has a router interface that is certainly in another VRF."""
        if (router := self._routers.get(interface)) is None:
            return False
        vrfs, routers = self._fixed.vrfs[router], self._fixed.routers[vrf]
        return bool(vrfs and vrf not in vrfs) or bool(routers and router not in routers)

    def confirms(self, interface: str, vrf: str) -> bool:
        router = self._routers.get(interface, "")
        pairs = self._fixed if self._fixed.routers[vrf] else self._all
        return pairs.vrfs[router] == {vrf} and pairs.routers[vrf] == {router}


class _Pairs:
    def __init__(self) -> None:
        self.vrfs: dict[str, set[str]] = defaultdict(set)
        """By router."""
        self.routers: dict[str, set[str]] = defaultdict(set)
        """By VRF."""
