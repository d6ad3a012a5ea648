"""What is known of one switch from its reads, and what may be true of it beyond that.

A Set that timed out, or that an earlier writer sent, does not show in reads and may still land.
So every Set names a fencing token, and is refused if that token has gone. The switch applies one
patch at a time: once a new token reads back, every older Set has finished or will be refused.
"""

from collections.abc import Callable, Container
from dataclasses import replace

from railwright.compiler import markers
from railwright.configdb.config import Config, Edits, Entry, Key, Originals, edited, lookup, missing
from railwright.configdb.facts import Facts, Health
from railwright.configdb.invalid import foreign_errors
from railwright.configdb.limits import PORT_BOUND, is_up
from railwright.isolation.backends import BACKEND
from railwright.isolation.prefixes import INTERFACE
from railwright.isolation.tenant_addresses import TenantAddresses
from railwright.isolation.vrf.history import VrfHistory
from railwright.isolation.vrf.members import VrfMembers
from railwright.planner.model import Change, Observed, SavedState, Unknown
from railwright.planner.stages import DENY, FENCE, PERMITS, RELEASE
from railwright.planner.switches import originals
from railwright.planner.switches.paths import Path, paths_of, peers_of
from railwright.topology.identity import mac_of
from railwright.topology.lldp import NeighbourByPort
from railwright.topology.topology import Topology


class SwitchView:
    def __init__(self, switch: str, first_token: int) -> None:
        self.switch = switch
        self.config: Config = {}
        self.facts = Facts()
        self.isolation = BACKEND.new_leaf(switch)
        self.addresses = TenantAddresses()
        self.vrfs = VrfMembers(switch)
        self.would_drop: int | None = None
        """How many packets its audit rules have counted."""
        self.was_read = False
        self.read_error = ""
        self.is_anothers = False
        """Whether the read failed because another Switch manages it."""
        self.is_outdated = False
        """Whether its deny rules may have been removed since the last read."""

        self.originals: Originals = {}
        self.saved = SavedState()
        self.has_ledger = False

        self.reports_health = True
        self.dead: set[str] = set()
        """The ports and BGP peers that were configured and not working at the last health read."""
        self.unseen: set[str] = set()
        """The BGP peers whose state that read could not tell."""
        self.unchecked: Health | None = None
        """What worked before a rollout's Set, and what its health check must find working."""
        self.lldp: NeighbourByPort = {}
        self.neighbours: frozenset[tuple[str, str]] | None = None
        """Its ARP/ND entries when last asked. They may be old, so only reports use them."""

        self.flight: Change | None = None
        """The Set that has been begun and not yet read back."""
        self.token: int | None = None
        """The fencing token, or None while an unknown Set may still land."""
        self.inherited = False
        """Whether such a Set may be an earlier writer's, whose content is unknown."""
        self.flapped: set[str] = set()
        """Ports that one of our Sets took down, until they are seen up again."""
        self.to_put_back: dict[Key, Entry] = {}
        """Entries that one of our Sets removed for a while, until they are seen again."""
        self.failures: dict[str, str] = {}
        """The last error of each stage."""
        self.paused: set[str] = set()
        """Stages that failed, and that wait for a retry while the others go on."""

        self._is_released = False
        self._had_lldp = False
        self._next_token = first_token
        self._offered: int | None = None
        self._paths: dict[str, Path] | None = None
        self._errors: dict[str, list[str]] = {}

    def has(self, key: Key) -> bool:
        return lookup(self.config, key) is not None

    @property
    def is_known(self) -> bool:
        """Whether the switch can hold no reference but those that this view lists."""
        return self.was_read and not self.inherited

    @property
    def is_settled(self) -> bool:
        """Whether no Set can land any more. Each names a token, so none lands after `unmanage`."""
        return not self.flight and (self.token is not None or self._is_released)

    @property
    def absent(self) -> dict[Key, Entry]:
        """The entries that are still to be put back, except the watchdog of a removed port."""
        return {
            key: entry
            for key, entry in self.to_put_back.items()
            if not self.has(key) and (key.table != "PFC_WD" or self.has(Key("PORT", key.name)))
        }

    @property
    def is_programming(self) -> bool:
        """Whether the ASIC or the kernel has yet to catch up with CONFIG_DB."""
        return any(part.is_programming for part in (self.isolation, self.addresses, self.vrfs))

    @property
    def is_catching_up(self) -> bool:
        """Whether it is programming and not waiting for room in the ASIC, which may never come."""
        return self.is_programming and not self.isolation.pending

    @property
    def owners(self) -> set[str]:
        """The owners that may have a rule, an address or a port in their VRF here."""
        addressed = {trace.prefix.owner for trace in self.addresses.possible} | self.vrfs.owners
        return addressed | {reference.owner for reference in self.isolation.references}

    @property
    def paths(self) -> dict[str, Path]:
        if self._paths is None:
            self._paths = paths_of(self.config, self.dead)
        return self._paths

    @property
    def sure_paths(self) -> dict[str, Path]:
        """Like `paths`, but a BGP session of unknown state counts as down."""
        return paths_of(self.config, self.dead | self.unseen) if self.unseen else self.paths

    def errors(self, release: str) -> list[str]:
        """Returns the entries for which that release's GCU would refuse any patch."""
        if release not in self._errors:
            self._errors[release] = foreign_errors(self.config, release)
        return self._errors[release]

    def rotation(self) -> Edits:
        """Replaces the fencing token with one that no writer, this one included, has used."""
        found = markers.tokens(self.config)
        edits: Edits = {markers.token_key(number): None for number in found}
        fresh = max(self._next_token, max(found, default=0) + 1)
        return edits | {markers.token_key(fresh): markers.INERT}

    def mark_outdated(self) -> None:
        self.is_outdated = True

    def mark_joined(self) -> None:
        self.saved = replace(self.saved, joined=True)

    def set_unchecked(self, health: Health | None) -> None:
        self.unchecked = health

    def forget_failure(self, stage: str) -> None:
        self.paused.discard(stage)
        self.failures.pop(stage, None)

    def retry(self, pending_stages: Callable[[], Container[str]]) -> None:
        self.paused.clear()
        if self.token is not None and not self.flight:
            pending = pending_stages()
            self.failures = {stage: e for stage, e in self.failures.items() if stage in pending}

    def begin(self, change: Change) -> None:
        self.flight = change
        self.isolation.begin(change.edits)
        bound = (key.head for key in change.edits if key.table in PORT_BOUND and not change.direct)
        self.flapped.update(port for port in bound if is_up(self.config, port))
        self.to_put_back |= change.to_put_back
        if change.stage == PERMITS:
            self.addresses.begin(self.vrfs.outside(change.edits))
            self.vrfs.begin(change.edits, self.addresses.names)
        if change.stage == FENCE:
            added = {key.name: entry for key, entry in change.edits.items() if entry is not None}
            (self._offered,) = markers.tokens({"SCHEDULER": added})
            self.token, self._next_token = None, self._offered + 1

    def observe_failure(self, unknown: Unknown) -> None:
        self.read_error, self.is_anothers = unknown.error, unknown.is_anothers

    def observe(self, observed: Observed) -> None:
        self._recall(observed)
        self._check_token(observed)
        if self.flight:
            self._end_flight(self.flight, observed)
        is_settled = self.token is not None
        before, now = self.facts.counted, observed.facts.counted
        uncounted = before - now if before and now is not None else set[str]()
        self.isolation.observe(observed.config, observed.active, uncounted, is_settled=is_settled)
        self.vrfs.observe(observed.config, observed.interfaces, is_settled=is_settled)
        self.addresses.observe(observed.interfaces, is_settled=is_settled)
        if observed.config != self.config:
            self._errors = {}
        self.config, self.facts, self._paths = observed.config, observed.facts, None
        self.would_drop = observed.would_drop
        self.was_read, self.read_error, self.is_outdated, self.is_anothers = True, "", False, False
        if observed.health:
            self.observe_health(observed.health)
        if observed.lldp is not None:
            # One empty read must not let a miscabled port through, nor several hold it for good.
            if observed.lldp or not self._had_lldp:
                self.lldp = observed.lldp
            self._had_lldp = bool(observed.lldp)
        if not observed.skipped_interfaces:
            self.neighbours = observed.interfaces.neighbours if observed.interfaces else None
        if is_settled:
            ports = self.flapped & self.config.get("PORT", {}).keys()
            self.flapped = {port for port in ports if not is_up(self.config, port)}
            self.to_put_back = self.absent

    def observe_health(self, health: Health) -> None:
        ports = {port for port in self.config.get("PORT", {}) if is_up(self.config, port)}
        sessions = {peer.lower() for peer in health.sessions}
        self.unseen = {peer.lower() for peer in health.unseen}
        dead = (ports - health.links) | (peers_of(self.config) - sessions - self.unseen)
        self.reports_health, self._paths = health.told, None
        self.dead = dead if health.told else set()

    def follow(self, topology: Topology) -> None:
        """Updates what depends on the resources: each address's owner, and what to enforce."""
        references, vrfs = self.isolation.references, self.vrfs
        vrfs.locate(topology, self.config, self.originals, references, is_known=self.is_known)
        self.addresses.reported = vrfs.reported_outside()
        self.addresses.locate(
            topology,
            self.switch,
            edited(self.config, vrfs.as_if_outside),
            self.originals,
            references,
            self.saved.ever_used,
            is_settled=self.token is not None and not self.flight,
        )
        added = [*(Key(INTERFACE, name) for name in self.addresses.names), *vrfs.added]
        if ours := dict.fromkeys(added):
            # An address that came from `render` is ours too, just like one that a Set added.
            self.originals = {**self.originals, **ours}
        is_open = topology.is_open or self.has(markers.OPEN)
        is_enforcing = topology.mode_of(self.switch) == "Enforce" and not is_open
        self.isolation.expect(topology, is_enforcing=is_enforcing)

    def _recall(self, observed: Observed) -> None:
        self.originals, saved = observed.originals, observed.saved
        self.saved, self.has_ledger = saved, bool(self.originals) or saved != SavedState()
        self.addresses.recall(saved.prefixes)
        self.isolation.is_counting |= saved.counting and not self.was_read
        if saved.chassis not in ("", mac_of(observed.config)):
            self.saved = SavedState(fields=saved.fields, partial=saved.partial)
            self.isolation.recall((), ())
            self.vrfs.recall(VrfHistory(saved.vrfs.vrfs, saved.vrfs.interfaces))
            self.flapped, self.to_put_back = set(), {}
            # A replacement has the old switch's originals only if it was given its configuration.
            self.originals = observed.originals if markers.tokens(observed.config) else {}
        elif not self.was_read:
            self.isolation.recall(saved.enforced, saved.lost)
            self.vrfs.recall(saved.vrfs)
            self.flapped, self.to_put_back = set(saved.flapped), dict(saved.to_put_back)
        self.originals = originals.rebased(self.originals, saved.fields, observed.config)

    def _check_token(self, observed: Observed) -> None:
        found = markers.tokens(observed.config)
        if not self.was_read:
            self.inherited = observed.in_flight
            self.token = next(iter(found)) if len(found) == 1 and not observed.in_flight else None
        elif self._offered is not None and found == {self._offered}:
            # The new token is there, so its Set has run, even if that Set timed out.
            self.token, self._offered, self.inherited = self._offered, None, False
        elif observed.in_flight or found != {self.token}:
            self.token = None

    def _end_flight(self, change: Change, observed: Observed) -> None:
        self.flight = None
        outstanding = missing(observed.config, change.edits)
        self._is_released = change.stage == RELEASE and not outstanding
        if change.stage not in (FENCE, RELEASE):
            # A read that lacks a successful Set is stale. A failed Set that wrote something was
            # not saved, and a restart would undo it. One more Set ends either state.
            stale = outstanding and not observed.error
            unsaved = observed.error and len(outstanding) < len(change.edits)
            if stale or unsaved:
                self.token = None
        if outstanding:
            lost = f"the Set succeeded, but {next(iter(outstanding))} did not read back"
            self.failures[change.stage] = observed.error or lost
            self.paused.add(change.stage)
        else:
            self.failures.pop(change.stage, None)
            self.isolation.is_counting &= change.stage != DENY
