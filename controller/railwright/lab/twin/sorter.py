"""Turns the difference between two configurations into a sequence of valid moves.

Like SONiC's sorter it never sees the patch, so the order of the operations is lost. It also makes
changes that nobody asked for: it takes ports down, and removes entries to add them again.
"""

from collections import defaultdict
from random import Random

from railwright.lab.twin.config import Changes, Config, Entry, Slot, diff, is_up, lookup, write
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.model import Validator
from railwright.lab.twin.moves import Backlog

# A port's entries in these tables change only while it is down.
PORT_BOUND = frozenset(
    (
        "BUFFER_PG",
        "BUFFER_QUEUE",
        "BUFFER_PORT_INGRESS_PROFILE_LIST",
        "BUFFER_PORT_EGRESS_PROFILE_LIST",
        "PORT_QOS_MAP",
        "QUEUE",
    )
)

_PEER_FIELDS = ("asn", "name", "local_addr", "holdtime", "keepalive", "nhopself", "rrclient")
# Fields that change only by re-creating their entry. None stands for all of them.
_CREATE_ONLY = {
    "PORT": ("lanes",),
    "LOOPBACK_INTERFACE": ("vrf_name",),
    "BGP_NEIGHBOR": _PEER_FIELDS,
    "BGP_MONITORS": _PEER_FIELDS,
    "BGP_PEER_RANGE": None,
    "BGP_SENTINELS": None,
    "MIRROR_SESSION": None,
}


class Sorter:
    """Sorts one change. With `shuffle`, a move holds one entry and any valid one may be next."""

    def __init__(
        self, validator: Validator, config: Config, *, batched: bool, shuffle: Random | None
    ) -> None:
        self._validator = validator
        self._config = config
        self._batched = batched
        self._shuffle = shuffle
        self._moves: list[Changes] = []

    def sort(self, target: Config) -> list[Changes]:
        cleared = self._config
        for slot, entry in diff(self._config, target).items():
            if _needs_recreating(slot[0], lookup(cleared, *slot), entry):
                cleared = self._without(cleared, slot)
        self._reach(cleared)
        self._reach(target)
        return self._moves

    def _without(self, config: Config, slot: Slot) -> Config:
        """Takes out an entry, and every mention of it: a field if that is enough, or the entry."""
        config = write(config, {slot: None})
        for referrer in self._validator.referrers(config, slot):
            if (entry := lookup(config, *referrer)) is None:
                continue
            entry = _forgetting(entry, slot[1])
            if self._validator.entry_fault(config, referrer, entry):
                config = self._without(config, referrer)
            else:
                config = write(config, {referrer: entry})
        return config

    def _reach(self, goal: Config) -> None:
        changes = diff(self._config, goal)
        bound: dict[str, Changes] = defaultdict(dict)
        for (table, key), entry in changes.items():
            if table in PORT_BOUND:
                bound[key.partition("|")[0]][table, key] = entry
        live = [port for port in bound if is_up(lookup(self._config, "PORT", port))]
        for port in live:
            for slot in bound[port]:
                del changes[slot]
        # A port that is down or new comes up only after its entries are in place.
        for port in bound.keys() - live:
            if is_up(entry := changes.get(("PORT", port))):
                changes["PORT", port] = _down(entry or {})

        self._drain(changes)
        if self._shuffle:
            self._shuffle.shuffle(live)
        for port in live:
            self._flap(port, bound[port], goal)
        self._drain(diff(self._config, goal))
        if stuck := diff(self._config, goal):
            reason = f"there is no possible sorting for {'|'.join(next(iter(stuck)))}"
            raise SetError.from_updater(Cause.UNFINISHED, reason)

    def _flap(self, port: str, changes: Changes, goal: Config) -> None:
        entry = self._config["PORT"][port]
        if is_up(entry):
            self._take({("PORT", port): _down(entry)})
        self._drain(changes)
        if is_up(lookup(goal, "PORT", port)):
            self._take({("PORT", port): entry})

    def _drain(self, changes: Changes) -> None:
        """Makes as many of the changes as can be made."""
        changes = {slot: new for slot, new in changes.items() if new != lookup(self._config, *slot)}
        if self._shuffle:
            self._drain_at_random(changes, self._shuffle)
            return
        depths = {table: self._validator.depth(table) for table in {table for table, _ in changes}}

        def referred_first(slot: Slot) -> tuple[int, str, int]:
            direction = 1 if changes[slot] is None else -1
            return direction * depths[slot[0]], slot[0], -direction * slot[1].count("|")

        ordered = {slot: changes[slot] for slot in sorted(changes, key=referred_first)}
        backlog = Backlog(self._config, ordered)
        while self._advance(backlog):
            pass

    def _drain_at_random(self, changes: Changes, shuffle: Random) -> None:
        ready = [Backlog(self._config, {slot: entry}) for slot, entry in changes.items()]
        blocked: list[Backlog] = []
        while ready:
            backlog = ready.pop(shuffle.randrange(len(ready)))
            if not self._advance(backlog):
                blocked.append(backlog)
                continue
            ready += blocked
            blocked = []
            if backlog.edits:
                ready.append(backlog)

    def _advance(self, backlog: Backlog) -> bool:
        candidates = backlog.candidates(self._config, batched=self._batched)
        move = next(filter(self._is_valid, candidates), None)
        if move:
            self._take(move)
            backlog.strike(move)
        return move is not None

    def _is_valid(self, move: Changes) -> bool:
        return not any(
            self._validator.referrers(self._config, slot)
            if entry is None
            else self._validator.entry_fault(self._config, slot, entry)
            for slot, entry in move.items()
        )

    def _take(self, move: Changes) -> None:
        self._moves.append(move)
        self._config = write(self._config, move)


def _down(port: Entry) -> Entry:
    return port | {"admin_status": "down"}


def _needs_recreating(table: str, old: Entry | None, new: Entry | None) -> bool:
    if old is None or new is None or table not in _CREATE_ONLY:
        return False
    return any(old.get(field) != new.get(field) for field in _CREATE_ONLY[table] or old | new)


def _forgetting(entry: Entry, name: str) -> Entry:
    kept = {
        field: [item for item in value if item != name] if isinstance(value, list) else value
        for field, value in entry.items()
        if name not in (field, value)
    }
    return {field: value for field, value in kept.items() if value != []}
