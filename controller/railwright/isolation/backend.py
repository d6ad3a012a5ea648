"""The interface between the planner and an isolation back end.

A back end never decides who gets a port. Revoke-before-grant and the fencing token belong to the
planner, which needs only the `Reference`s that each leaf reports.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from railwright.configdb.config import Config, Edits, Entry, Key
from railwright.configdb.limits import Gcu
from railwright.isolation.reach import Reach
from railwright.topology.addresses import IPV4_SPACE, IPV6_SPACE, AddressSet, Span
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

ACTIVE, INACTIVE = "Active", "Inactive"
"""What STATE_DB says of an entry that the ASIC has taken, and of one that it has refused."""
EVERYWHERE = Span(IPV4_SPACE.first, IPV6_SPACE.last)
BUDGET_HINT = (
    "place jobs on nodes with adjacent addresses, give the Tenant a prefix, "
    "or raise isolation.ruleBudget if the ASIC has room"
)


class Reference(NamedTuple):
    """An entry on a leaf that lets some of an owner's ports reach a prefix."""

    name: str
    owner: str
    ports: frozenset[str]
    """Empty if it matches every port."""
    prefix: Span
    is_tenant_prefix: bool
    is_unread: bool
    """Whether only its name is known, so that it may permit anything."""
    in_vrf: bool = False
    """Whether it relies on its ports being in their tenant's VRF, and so names no other port."""


class Setup(NamedTuple):
    """What is bound to a leaf's host ports once, so that no job has to change it."""

    entries: Edits
    """Empty for a switch with no host port."""
    is_replacing: bool
    """Whether an earlier release's entries still do the work of the new ones."""


class Withdrawn(NamedTuple):
    """What an owner loses when some of its entries are removed."""

    senders: set[PortId]
    subnets: set[Span]
    destinations: AddressSet


@dataclass
class LeafStep:
    """A leaf's next edits, by stage. Each is safe in any order of moves, and if cut short."""

    guards: Edits = field(default_factory=dict)
    """The guards against tunnels, and what the first hop needs. These wait for nothing."""
    permits: Edits = field(default_factory=dict)
    allows: Edits = field(default_factory=dict)
    denies: Edits = field(default_factory=dict)
    repair: Edits = field(default_factory=dict)
    """Deny rules that were in force and have gone. They are put back first."""
    repair_would_cut: bool = False
    """Whether running jobs' permits have gone too, and so must come back before `repair`."""
    over_budget: list[str] = field(default_factory=list)
    """The owners whose new rules do not fit beside their old ones."""
    unfit: list[str] = field(default_factory=list)
    """A message for each other thing that does not fit."""
    unserved: list[str] = field(default_factory=list)
    """The claims that new deny rules would cut off."""
    stale: list[str] = field(default_factory=list)
    """The owners with entries that are no longer wanted."""
    interrupts: set[PortId] = field(default_factory=set)
    """The ports that `permits` moves between VRFs although running work may be using them."""


class Allocation(Protocol):
    """The planner's decisions, as a back end reads them. `PortAllocation` describes each."""

    spared: Set[str]

    def claims_on(self, switch: str) -> dict[str, Claim]: ...
    def granted_reach(self, owner: str, leaf: str) -> Reach: ...
    def members(self, owner: str, leaf: str) -> Reach: ...
    def rule_budget(self, leaf: str) -> int: ...
    def is_frozen(self, owner: str) -> bool: ...
    def may_be_running(self, key: str) -> bool: ...
    def would_be_cut(self, key: str) -> bool: ...
    def may_be_in_use(self, port: PortId) -> bool: ...
    def revocable_prefixes(self, owner: str) -> Collection[Span] | None: ...
    def has_exposed_hosts(self, prefix: Span) -> bool: ...


class LeafState(Protocol):
    """What one switch has of isolation, or may have. Only the first four methods change it."""

    status: Mapping[str, str]
    """The status of each of its entries in STATE_DB."""
    references: Set[Reference]
    """The permits in CONFIG_DB, in a Set that may still land, or not yet gone from the ASIC."""
    lost: Set[str]
    """Entries that are in CONFIG_DB and have left the ASIC, although STATE_DB says otherwise."""
    is_counting: bool
    """Whether default deny awaits approval, and a rule that only counts is in its place."""

    def recall(self, enforced: Iterable[Span], lost: Iterable[str]) -> None:
        """Restores what the ledger has saved, which no read can show."""

    def begin(self, edits: Edits) -> None:
        """Notes a Set that is about to be sent."""

    def observe(
        self, config: Config, status: Mapping[str, str], uncounted: Set[str], *, is_settled: bool
    ) -> None:
        """Takes a read. `uncounted` lost their counters, and if `is_settled` no Set can land."""

    def expect(self, topology: Topology, *, is_enforcing: bool) -> None:
        """Forgets having enforced what is no longer wanted, so that its absence is no breach."""

    @property
    def enforced(self) -> Set[Span]:
        """The prefixes that it has been seen to deny, and still should."""

    @property
    def rule_count(self) -> int: ...

    @property
    def is_set_up(self) -> bool: ...

    @property
    def is_replacing(self) -> bool:
        """Whether an earlier release's setup is still bound."""

    @property
    def is_upgrading(self) -> bool:
        """Whether it has any entry of a release that lacked default deny."""

    @property
    def is_programming(self) -> bool:
        """Whether STATE_DB has yet to catch up with CONFIG_DB."""

    @property
    def pending(self) -> list[str]:
        """The entries that wait for room in the ASIC."""

    @property
    def is_filtering(self) -> bool:
        """Whether its hosts need, or once needed, a permit to reach others."""

    @property
    def may_deny(self) -> bool:
        """Whether any deny rule, or its counting stand-in, may still be in the ASIC."""

    def configured(self) -> Iterator[Reference]:
        """Yields the references that are in CONFIG_DB."""

    def rules_of(self, owner: str) -> Set[Hashable]:
        """Returns an owner's present rules, in the terms of `Backend.rules_for`."""

    def without_rules(self) -> Config:
        """Returns the configuration without the per-job rules, to compile against."""

    def repairs(self, topology: Topology, found: Config, gcu: Gcu) -> tuple[Edits, Edits]:
        """Returns what must change before the GCU takes any patch: by a Set, and over SSH."""

    def next_step(self, topology: Topology, wanted: Allocation, *, is_bound: bool) -> LeafStep:
        """Plans its next edits. `is_bound` says that its setup is as it should be."""

    def has_room(self, topology: Topology, wanted: Allocation) -> bool:
        """Tells cheaply that `next_step` would find no one over budget or unserved."""

    def unused_setup(self) -> Edits:
        """Removes the setup that has been replaced, once its last rule has left the ASIC."""

    def opening(self) -> Edits:
        """Removes whatever denies, and leaves the permits."""

    def teardown(self) -> Edits | None:
        """Removes the next part of what `opening` left. None means waiting for the ASIC."""

    def is_enforcing(self, topology: Topology, *, is_running: bool) -> bool:
        """Whether every deny rule is in force. A running job waits for none that is new."""

    def is_closed(self, topology: Topology) -> bool:
        """Whether its hosts can reach nothing without a permit."""

    def serves(self, owner: str, own: Reach, peers: Reach, *, is_running: bool) -> bool:
        """Whether what is in force here joins a job's ports to its peers and services."""

    def breaches(self, topology: Topology, is_stale: Callable[[str], bool]) -> Iterator[str]:
        """Describes each way in which isolation that was in force has been broken."""

    def rejected(self, owner: str | None) -> list[str]:
        """Returns the entries that the ASIC has refused, leaving out other owners' own."""


class Backend(Protocol):
    """The parts of a back end that need no memory of a switch."""

    CONFIG_TABLES: tuple[str, ...]
    """The tables of CONFIG_DB that hold its setup and rules."""

    def new_leaf(self, switch: str) -> LeafState: ...

    def setup(self, topology: Topology, switch: str, config: Config) -> Setup: ...

    def invalid_entries(self, topology: Topology, switch: str, config: Config, gcu: Gcu) -> Edits:
        """Removes those of its entries for which the GCU refuses every patch."""

    def is_setup(self, key: Key) -> bool: ...

    def isolated_ports(self, config: Config) -> set[str]: ...

    def render(
        self, topology: Topology, switch: str, config: Config, reaches: Iterable[Reach]
    ) -> tuple[Edits, int]:
        """Returns the edits that isolate these owners on a reload, and their count of rules."""

    def count(
        self, topology: Topology, switch: str, config: Config, reaches: Iterable[Reach]
    ) -> int:
        """Returns that count alone."""

    def references(self, config: Config) -> Iterator[Reference]: ...

    def tenant_prefixes(self, config: Config) -> set[Span]:
        """Returns the tenant prefixes that a switch's rules lead to."""

    def has_vrf_permits(self, config: Config) -> bool:
        """Whether any of a switch's rules relies on its ports being in a tenant's VRF."""

    def fixed_rules(self, topology: Topology, leaf: str) -> int:
        """Counts the rules that a leaf has with no job."""

    def rules_for(self, reach: Reach, leaf: str) -> Set[Hashable]:
        """Returns the rules that an owner needs on a leaf, to count against its budget."""

    def grows_with_jobs(self, rule: Entry) -> bool:
        """Whether a rule shows that its table is one that jobs add to."""

    def withdrawn(
        self, removed: Iterable[tuple[str, Key, Entry]], remaining: Iterable[Config]
    ) -> dict[str, Withdrawn]:
        """Returns what each owner loses when these entries leave their switches."""

    def describe(self, key: Key, entry: Entry) -> str | None:
        """Sums up one of its rules for a diff. None for any other entry."""
