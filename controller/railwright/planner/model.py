"""What goes into the Planner, and what comes out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from railwright.api.reasons import Reason
from railwright.compiler import markers
from railwright.configdb.config import Config, Edits, Entry, Key, Originals, lookup
from railwright.configdb.facts import Facts, Health, Interfaces
from railwright.configdb.patch import Op, patch
from railwright.isolation.backend import ACTIVE
from railwright.isolation.prefixes import TenantPrefix
from railwright.isolation.vrf.history import VrfHistory
from railwright.planner.stages import RESTORE
from railwright.topology.addresses import Span
from railwright.topology.cabling import PortId
from railwright.topology.lldp import NeighbourByPort

REPORTED = "reported"
"""Stands for a feature's digest where drift was only reported, and must survive an edit."""

Step = tuple[Entry | None, Entry | None]
"""An entry before and after."""


@dataclass(frozen=True)
class SavedState:
    """What no read of a switch can tell. Its ledger stores this beside the original entries."""

    chassis: str = ""
    """Its MAC address. The rest holds only for that piece of hardware."""
    joined: bool = False
    """Whether it has read back whole since it was new, replaced or in Maintenance."""
    enforced: frozenset[Span] = frozenset()
    """The prefixes whose deny rules have been in force."""
    flapped: frozenset[str] = frozenset()
    """Ports that a Set takes down, from before it is sent until they are seen up."""
    converged: Mapping[str, str] = field(default_factory=dict)
    """For each feature, the digest of the resources under which it last read back right."""
    lost: frozenset[str] = frozenset()
    """Rules that left the ASIC with their table. STATE_DB goes on calling them Active."""
    fields: Mapping[Key, frozenset[str]] = field(default_factory=dict)
    """Which fields Railwright changed in each original entry. An absent key means all."""
    prefixes: frozenset[TenantPrefix] = frozenset()
    """The prefixes in which it may have a rule, an address or a neighbour. Saved before the Set."""
    ever_used: frozenset[TenantPrefix] = frozenset()
    """Each prefix that it had a rule to, and its last owner. A reboot can restore addresses."""
    was_open: bool = False
    """Whether it was last read without deny rules that it once had."""
    counting: bool = False
    """Whether default deny awaits approval. That outlasts a wipe or a replacement."""
    names: frozenset[str] = frozenset()
    """The markers that have named its Switch while this ledger was kept."""
    partial: bool = False
    """Whether an operator began this ledger after `apply`, which has the earlier originals."""
    unchecked: Health | None = None
    """What must still work, from before a batch's first Set until its health check."""
    to_put_back: Mapping[Key, Entry] = field(default_factory=dict)
    """Entries that a Set removes for a later one to add, from before it until they are seen."""
    vrfs: VrfHistory = field(default_factory=VrfHistory)
    """Whose each VRF is, and the interfaces that are between two. Saved before the Set."""


@dataclass(frozen=True)
class Observed:
    """A read of one switch. The first after `begin` also says how that Set ended."""

    config: Config
    active: Mapping[str, str]
    """STATE_DB's status of each ACL table (`name`) and rule (`table|name`)."""
    in_flight: bool = False
    """Whether a Set may still land: ours that timed out, or one from an earlier writer."""
    error: str = ""
    """Why our Set failed, if it did."""
    originals: Originals = field(default_factory=dict)
    saved: SavedState = SavedState()
    facts: Facts = Facts()
    would_drop: int | None = None
    """The packets that its audit rules have counted."""
    health: Health | None = None
    interfaces: Interfaces | None = None
    """Read where there are tenant prefixes or VRFs, and at times where hosts have IPv6."""
    skipped_interfaces: bool = False
    """Whether `interfaces` is None because they were not asked for."""
    lldp: NeighbourByPort | None = None
    """Its LLDP neighbours, or None if they were not asked for."""

    @classmethod
    def at_rest(cls, config: Config, originals: Originals | None = None) -> "Observed":
        """Returns the read of a switch that has programmed all of this configuration."""
        names = (*config.get("ACL_TABLE", {}), *config.get("ACL_RULE", {}))
        status, interfaces = dict.fromkeys(names, ACTIVE), Interfaces.at_rest(config)
        return cls(config, status, originals=originals or {}, interfaces=interfaces)


@dataclass(frozen=True)
class Unknown:
    """A read that failed."""

    error: str
    saved: SavedState | None = None
    """What its ledger holds, if that at least could be read."""
    is_anothers: bool = False
    """Whether it failed because another Switch manages the device."""


class Record(NamedTuple):
    """The ports that an owner's rules may refer to, as kept in an intent's status."""

    owner: str
    ports: frozenset[PortId]


@dataclass(frozen=True)
class Condition:
    reason: Reason
    message: str
    for_tenant: str = field(default="", compare=False)
    """What a tenant is told instead, where the message may name another."""

    def reworded(self, before: str = "", after: str = "") -> "Condition":
        for_tenant = self.for_tenant and before + self.for_tenant + after
        return type(self)(self.reason, before + self.message + after, for_tenant)

    @property
    def as_told_to_tenant(self) -> "Condition":
        return type(self)(self.reason, self.for_tenant or self.message)


@dataclass(frozen=True)
class Change:
    """One Set."""

    switch: str
    stage: str
    before: Config
    edits: Edits
    token: int | None
    interrupts: frozenset[str] = frozenset()
    disruptive: bool = False
    """Whether it needs approval: it interrupts something, or belongs with a change that does."""
    direct: bool = False
    """Whether it goes straight into CONFIG_DB, because the GCU would refuse it."""
    caution: str = ""
    """What it would do that needs approval, although it interrupts nothing."""
    why: Condition = Condition(Reason.RESOURCES, "")
    """`Planner.begin` fills this in."""
    to_put_back: Mapping[Key, Entry] = field(default_factory=dict)
    """The entries that it removes for a later Set to add."""

    @property
    def patch(self) -> list[Op]:
        ops = patch(self.before, self.edits)
        if self.token is None:
            return ops
        # Replacing an entry with itself costs no move, and refuses the Set if the entry is gone.
        token = markers.token_key(self.token)
        return [Op("replace", tuple(token), lookup(self.before, token)), *ops]

    @property
    def tables(self) -> set[str]:
        return {key.table for key in self.edits}

    @property
    def steps(self) -> dict[Key, Step]:
        return {key: (lookup(self.before, key), after) for key, after in self.edits.items()}

    @property
    def originals(self) -> Originals:
        """What the ledger must hold before this is sent. A port that we left down is not saved."""
        raised = "PORT" if self.stage == RESTORE else ""
        theirs = [key for key in self.edits if not key.ours and key.table != raised]
        return {key: lookup(self.before, key) for key in theirs}


class Ready(Condition):
    """It is in force, and was read back."""


class Waiting(Condition):
    """It will get there without help, or once a switch answers."""


class Refused(Condition):
    """Someone must act."""


def worst(conditions: Iterable[Condition], otherwise: Condition) -> Condition:
    """Returns the first refusal, or else the first condition."""
    found = list(conditions)
    return next((v for v in found if isinstance(v, Refused)), found[0] if found else otherwise)
