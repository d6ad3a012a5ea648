"""What a switch reports outside CONFIG_DB. Any of it may be missing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from railwright.api.scalars import RELEASES
from railwright.configdb.config import Config, entries
from railwright.configdb.interfaces import ROUTED, vrf_in

DEFAULT_ROUTER = "default"
"""Stands for the ID of the default VRF's virtual router."""

_BRANCH = re.compile(r"(?<![0-9a-z])(20\d\d(?:0[1-9]|1[0-2]))(?:\d\d)?(?![0-9a-z])")


@dataclass(frozen=True)
class Facts:
    version: str = ""
    """The image's `build_version`."""
    capabilities: Mapping[str, str] = field(default_factory=dict)
    """STATE_DB's `SWITCH_CAPABILITY|switch`."""
    rule_capacity: int | None = None
    """The isolation table's capacity by CRM's counters, known once the table has a rule."""
    most_headroom: Mapping[str, int] = field(default_factory=dict)
    """The bytes of headroom that each port may have."""
    counted: frozenset[str] | None = field(default=None, compare=False)
    """The isolation rules that have a counter. It disappears when its rule leaves the ASIC."""

    @property
    def branch(self) -> str:
        """The year and month in `202505.1234-abc` or `20250510.12`. A master build has none."""
        found = _BRANCH.search(self.version)
        return found[1] if found and "master" not in self.version else ""

    @property
    def is_too_old(self) -> bool:
        return "" < self.branch < RELEASES[0]

    def release(self, declared: str) -> str:
        """Returns the newest known release that is no newer than the switch, or `declared`."""
        return max((name for name in RELEASES if name <= self.branch), default=declared)


@dataclass(frozen=True)
class Interfaces:
    """The addresses and neighbours that the routed ports actually have."""

    addresses: frozenset[str] = frozenset()
    """`port|address`, as STATE_DB lists them."""
    neighbours: frozenset[tuple[str, str]] = frozenset()
    """The port and IP address of each entry in APPL_DB. Each is a host route in the ASIC."""
    vrfs: Mapping[str, str] = field(default_factory=dict)
    """The VRF of each interface in STATE_DB, or "" for the default one. The ASIC may differ."""
    routers: Mapping[str, str] | None = None
    """The ID of each router interface's virtual router in the ASIC, or None if not asked for."""

    @classmethod
    def at_rest(cls, config: Config) -> "Interfaces":
        found = {key.name: entry for key, entry in entries(config, *ROUTED)}
        vrfs = {name: vrf_in(e) for name, e in found.items() if "|" not in name}
        routers = {name: vrf or DEFAULT_ROUTER for name, vrf in vrfs.items()}
        return cls(frozenset(found.keys() - vrfs.keys()), vrfs=vrfs, routers=routers)


@dataclass(frozen=True)
class Health:
    """The links and sessions that are up. A change must leave all of them up."""

    links: frozenset[str] = frozenset()
    """Ports and port channels that are operationally up."""
    sessions: frozenset[str] = frozenset()
    """BGP peers that are Established."""
    told: bool = True
    """False if the switch did not report its state."""
    unseen: frozenset[str] = frozenset()
    """BGP peers whose state is unknown."""
