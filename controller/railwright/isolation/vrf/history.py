"""What a leaf's ledger keeps about its VRFs, since no read can show it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from railwright.configdb.config import Entry, Key
from railwright.topology.addresses import Span


class UsedVrf(NamedTuple):
    owner: str
    """It passes to another tenant only once the leaf has no port in it."""
    prefixes: frozenset[Span] = frozenset()
    """Every tenant prefix that it has had. An address in one of them is Railwright's."""


@dataclass(frozen=True)
class VrfHistory:
    vrfs: Mapping[str, UsedVrf] = field(default_factory=dict)
    """The VRFs that are, or once were, tenants'."""
    interfaces: frozenset[str] = frozenset()
    """The host interfaces that have been in one."""
    removed: Mapping[Key, Entry] = field(default_factory=dict)
    """The entries that a move has removed, as they are to return outside any tenant's VRF."""

    def __bool__(self) -> bool:
        return bool(self.vrfs or self.interfaces or self.removed)
