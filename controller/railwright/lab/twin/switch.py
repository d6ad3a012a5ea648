"""One simulated switch, with no network or real clock."""

import json
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from random import Random
from typing import Any

from railwright.lab.twin import counters, links
from railwright.lab.twin.aclorch import AclOrch
from railwright.lab.twin.buffermgr import BufferManager, HeadroomRows
from railwright.lab.twin.caclmgrd import ControlPlane
from railwright.lab.twin.clock import Clock
from railwright.lab.twin.config import (
    Changes,
    Config,
    Entry,
    Table,
    diff,
    is_up,
    lookup,
    metadata,
    write,
)
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.gcu import GenericConfigUpdater
from railwright.lab.twin.layer3 import tables as layer3_tables
from railwright.lab.twin.layer3.pipeline import Pipeline
from railwright.lab.twin.meters import METERED_TABLES, Meters, Rates, is_polled
from railwright.lab.twin.model import Validator
from railwright.lab.twin.packets import Header, is_deny_rule, rules_hit
from railwright.lab.twin.patch import Operation
from railwright.lab.twin.release import Release
from railwright.lab.twin.request import SetOps, build_patch, stages_for_reboot
from railwright.lab.twin.routes import Routes
from railwright.lab.twin.switchorch import SwitchOrch
from railwright.lab.twin.timing import MOVE_SECONDS

_TABLES = {
    "STATE_DB": (
        *("ACL_TABLE_TABLE", "ACL_RULE_TABLE", "NEIGH_STATE_TABLE", "INTERFACE_TABLE"),
        *("VRF_TABLE", "VRF_OBJECT_TABLE", "SWITCH_CAPABILITY", "BUFFER_MAX_PARAM_TABLE"),
    ),
    "APPL_DB": ("PORT_TABLE", "LAG_TABLE", "LAG_MEMBER_TABLE", "NEIGH_TABLE", "LLDP_ENTRY_TABLE"),
    "COUNTERS_DB": (
        *METERED_TABLES,
        *("ACL_COUNTER_RULE_MAP", "CRM", "COUNTERS_RIF_NAME_MAP", "COUNTERS_LAG_NAME_MAP"),
    ),
    "ASIC_DB": ("ASIC_STATE",),
}
"""What reading a whole database returns."""


@dataclass
class PendingSet:
    """A Set that has reached the switch."""

    done: bool = False
    error: SetError | None = None
    moves: int = 0
    # The total number of moves, known once the Set has been accepted and sorted.
    planned_moves: int | None = None
    # How long the GCU would have taken so far.
    seconds: float = 0.0
    # The gNMI server saves after a success, unless it has given up waiting for the GCU.
    saves: bool = False
    fail_after: int | None = None
    restart_after: int | None = None
    # Called if a restart ends the Set.
    on_lost: Callable[[], object] | None = None

    @property
    def restart_is_due(self) -> bool:
        if self.restart_after is None or self.planned_moves is None:
            return False
        return self.moves >= min(self.restart_after, self.planned_moves)


class TwinSwitch:
    """A deterministic switch that advances only when it is stepped.

    `config` and all returned values are snapshots that share their unchanged parts. Never edit
    them: change the switch only through a Set or `load`.
    """

    def __init__(
        self,
        name: str,
        config: Config,
        version: str = "202605",
        *,
        acl_capacity: int | None = None,
        record: bool = False,
        auto_program: bool = True,
        shuffle: Random | None = None,
        headroom_rows: HeadroomRows | None = None,
        build_version: str | None = "",
        capabilities: Mapping[str, str] | None = None,
        max_headroom: int | None = None,
        extra_tables: Collection[str] = (),
        extra_hash_fields: Collection[str] = (),
    ) -> None:
        self.name = name
        self.version = version
        self.release = Release(version)
        self.auto_program = auto_program
        self.build_version = f"{version}.0-twin" if build_version == "" else build_version
        self.config: Config = {}
        self.saved: Config = json.loads(json.dumps(config))
        self.dead_links: set[str] = set()
        self.dead_sessions: set[str] = set()
        self.routes = Routes(self)
        self.lldp: dict[str, Entry] = {}
        """Each port's LLDP neighbour. APPL_DB leaves out those of ports that are down."""
        self.clock = Clock()
        self.boots = 0
        self.sets = 0
        self.moves = 0
        self.flaps: list[str] = []
        self.history: list[Config] = []
        self.on_move: Callable[[TwinSwitch], None] | None = None

        self._record = record
        self._shuffle = shuffle
        self._acl_capacity = acl_capacity
        self._headroom_rows = headroom_rows
        self._capabilities = dict(capabilities or {})
        self._max_headroom = max_headroom
        validator = Validator(self.release, extra_tables, extra_hash_fields)
        self._gcu = GenericConfigUpdater(self.release, validator, shuffle)
        self._checkpoint: Config | None = None
        self._queue: deque[tuple[PendingSet, Iterator[None]]] = deque()
        self._boot()

    @property
    def has_checkpoint(self) -> bool:
        return self._checkpoint is not None

    def read_config(self) -> Config:
        """Returns what a native Get sees, which is the checkpoint while a Set is running."""
        return self.config if self._checkpoint is None else self._checkpoint

    def read_state(self) -> Config:
        """Returns STATE_DB's ACL_TABLE_TABLE and ACL_RULE_TABLE."""
        return self._acls.state()

    def read_database(self, name: str) -> Config:
        """Reads a database other than CONFIG_DB, without routes. A keyless hash has the key ""."""
        tables = {table: self.read_table(name, table) for table in _TABLES.get(name, ())}
        return {table: entries for table, entries in tables.items() if entries}

    def read_table(self, database: str, table: str, keys: Collection[str] | None = None) -> Table:
        """Reads one table of any database, routes included. Keys not in `keys` may be left out."""
        match database:
            case "CONFIG_DB":
                return self.config.get(table, {})
            case "STATE_DB":
                return self._state_table(table)
            case "APPL_DB":
                return self._application_table(table, keys)
            case "COUNTERS_DB":
                return self._counters_table(table, keys)
            case "ASIC_DB":
                return self._asic_table(table)
        return {}

    def sessions(self) -> dict[str, Entry]:
        """Returns each BGP session's actual state, by peer."""
        return links.neighbour_table(self.config, self._live_ports(), self.dead_sessions)

    def sessions_by_vrf(self) -> dict[tuple[str, str], str]:
        """Returns each BGP session's actual state, by its VRF ("" for the default) and peer."""
        return links.session_states(self.config, self._live_ports(), self.dead_sessions)

    def programmed(self) -> Config:
        """Returns the configuration, with ACLs, hashing and trimming as the ASIC has them now."""
        return self._switch_wide.programmed(self._acls.programmed(self.config))

    def send(
        self, port: str, destination_ip: str, packets: int = 1, header: Header | None = None
    ) -> bool:
        """Counts packets on the rules that they hit, and returns whether the ACLs let them in.

        By default the packets are RoCE, and come from the port's host. A rule that matches on any
        other field that the header lacks is skipped.
        """
        if port not in links.forwarding_ports(self.config, self._live_ports()):
            return False
        programmed, by_rule = self.programmed(), self._acls.counters()
        hit = list(rules_hit(programmed, port, destination_ip, header))
        for key in hit:
            by_rule[key].packets += packets
        return not any(is_deny_rule(programmed["ACL_RULE"][key]) for key in hit)

    def forwarding_state(self) -> object:
        """Returns a value that changes whenever the switch might forward a packet differently."""
        rules = [counter.id for counter in self._acls.counters().values()]
        routed = {*self.asic.interfaces.items()}
        return self.boots, self.config, rules, routed, {*self.dead_links}, {*self.dead_sessions}

    def carry(self, rates: Rates, until: float) -> None:
        """Counts traffic at these rates until the switch's clock reads `until`."""
        self.meters.count(self.config, self._acls.counters(), rates, self.clock.seconds, until)
        self.clock.seconds = until

    def hear(self, port: str, ip: str) -> bool:
        """Simulates a host's ARP or ND request, and returns whether the switch learns it."""
        up = links.interfaces_up(self.config, self._live_ports())
        reached = links.interfaces_on(self.config, port) if port in up else ()
        is_learnt = any(name in up and self.interfaces.learn(name, ip) for name in reached)
        self._pass_on_neighbours()
        return is_learnt

    def forget(self, ip: str) -> None:
        """Removes a neighbour, as `sonic-clear arp IP` does."""
        self.interfaces.neighbours -= {n for n in self.interfaces.neighbours if n[1] == ip}
        self._pass_on_neighbours()

    def save(self) -> None:
        """Saves the configuration, as `config save` does."""
        self.saved = self.config

    def halt(self) -> None:
        """Aborts all Sets where they are. Their clients lose the connection."""
        checkpoint = self._checkpoint  # The file survives: only a finished Set deletes it.
        while self._queue:
            pending, _ = self._queue[0]
            self._finish(SetError(Cause.RESTARTED, "Socket closed", f"{self.name} restarted"))
            if pending.on_lost:
                pending.on_lost()
        self._checkpoint = checkpoint

    def restart(self, *, programmed: bool = True) -> None:
        """Boots from the saved configuration. Unless `programmed`, the daemons start behind."""
        self.halt()
        self._boot(programmed=programmed)
        self.clock.wake()
        if self._record:
            self.history.append(self.config)
        if self.on_move:
            self.on_move(self)

    def program(self) -> bool:
        """Lets a daemon apply one change from CONFIG_DB. Returns False if none is pending."""
        steps = [lambda: self._acls.step(self.config), self._layer3.step]
        if self._shuffle and self._layer3.is_busy and self._shuffle.getrandbits(1):
            steps.reverse()
        progressed, self._is_starting = any(step() for step in steps), False
        if progressed and self.on_move:
            self.on_move(self)
        return progressed

    def catch_up(self) -> None:
        while self.program():
            pass
        self._is_behind = False

    def submit(
        self, ops: SetOps, *, fail_after: int | None = None, restart_after: int | None = None
    ) -> PendingSet:
        """Queues a Set behind older ones.

        It fails after `fail_after` moves, or the switch restarts after `restart_after`. If the Set
        has fewer moves, that happens after its last.
        """
        self.sets += 1
        # All Sets share one checkpoint file: each overwrites it, and the first to end deletes it.
        self._checkpoint = self.config
        pending = PendingSet(saves=True, fail_after=fail_after, restart_after=restart_after)
        self._queue.append((pending, self._serve(pending, ops.operations(), self.config)))
        return pending

    def step(self) -> bool:
        """Validates the oldest Set, writes its next move or finishes it. False when idle."""
        if not self._queue:
            return False
        pending, work = self._queue[0]
        if pending.restart_is_due:
            self.restart()
            return True
        try:
            next(work)
        except StopIteration:
            self._finish(None)
        except SetError as error:
            self._finish(error)
        else:
            if pending.moves and self.on_move:
                self.on_move(self)
        return True

    def set(self, ops: SetOps) -> None:
        """Runs a Set to its end, after any older ones."""
        self._complete(self.submit(ops))

    def apply_patch(self, patch: Iterable[Mapping[str, Any]]) -> None:
        """Applies an RFC 6902 patch as `config apply-patch` does, bypassing the gNMI server."""
        operations = [Operation.from_json(operation) for operation in deepcopy(list(patch))]
        pending = PendingSet()
        self._queue.append((pending, self._apply(pending, operations)))
        self._complete(pending)

    def load(self, table: str, key: str, entry: Entry | None) -> None:
        """Writes straight to CONFIG_DB, unvalidated, as someone on the switch's shell could."""
        self._write({(table, key): deepcopy(entry)})

    def _boot(self, *, programmed: bool = True) -> None:
        self.config = {}
        self.boots += 1
        self._left_by_bgpmon: dict[str, Entry] = {}
        self.meters = Meters()
        self._link_changes = Counter[str]()
        self._acls = AclOrch(self._acl_capacity, self._shuffle)
        self.control_plane = ControlPlane()
        self._layer3 = Pipeline(self._shuffle)
        self.interfaces, self.asic = self._layer3.kernel, self._layer3.asic
        self._switch_wide = SwitchOrch(self._capabilities)
        self._buffers = None
        # The buffer model selects the daemon at boot. Changing it later has no effect.
        if self._headroom_rows is not None and metadata(self.saved, "buffer_model") != "dynamic":
            self._buffers = BufferManager(self.release, self._headroom_rows)
        auto_program, self.auto_program = self.auto_program, programmed
        # Using the saved tables themselves spares a copy of each.
        tables = {name: table for name, table in self.saved.items() if table}
        self._change_to(tables, diff({}, tables))
        self.auto_program, self._is_starting = auto_program, not programmed

    def _pass_on_neighbours(self) -> None:
        if self.auto_program and not self._is_behind:
            self._layer3.catch_up()

    def _live_ports(self) -> Collection[str]:
        return links.live_ports(self.config, self.dead_links)

    def _state_table(self, table: str) -> Table:
        if self._is_starting and not self.read_state()["ACL_TABLE_TABLE"]:
            return {}
        match table:
            case "NEIGH_STATE_TABLE":
                # Only bgpmon writes the table, and it does not run beside frrcfgd.
                return self._left_by_bgpmon if links.runs_frrcfgd(self.config) else self._bgpmon()
            case "INTERFACE_TABLE":
                return self.interfaces.state_table()
            case "VRF_TABLE":
                return {name: {"state": "ok"} for name in sorted(self.interfaces.vrf_devices)}
            case "VRF_OBJECT_TABLE":
                return {name: {"state": "ok"} for name in self.asic.routers if name}
            case "SWITCH_CAPABILITY" if self._capabilities:
                return {"switch": {**self._capabilities}}
            case "BUFFER_MAX_PARAM_TABLE" if self._max_headroom is not None:
                limit: Entry = {"max_headroom_size": str(self._max_headroom)}
                return dict.fromkeys(self.config.get("PORT", ()), limit)
        return self.read_state().get(table, {})

    def _bgpmon(self) -> Table:
        return {p: {"state": s} for (vrf, p), s in self.sessions_by_vrf().items() if not vrf}

    def _application_table(self, table: str, keys: Collection[str] | None) -> Table:
        match table:
            case "PORT_TABLE":
                ports = links.port_table(self.config, self._live_ports())
                for port in self._link_changes.keys() & ports.keys():
                    ports[port]["flap_count"] = str(self._link_changes[port])
                return ports
            case "LAG_TABLE" | "LAG_MEMBER_TABLE":
                return links.channel_tables(self.config, self._live_ports())[table]
            case "NEIGH_TABLE":
                return self.interfaces.neighbour_table()
            case "LLDP_ENTRY_TABLE":
                live = self._live_ports()
                return {port: entry for port, entry in self.lldp.items() if port in live}
            case "ROUTE_TABLE":
                return self.routes.table(keys)
            case "NEXTHOP_GROUP_TABLE":
                return self.routes.groups
        return {}

    def _counters_table(self, table: str, keys: Collection[str] | None) -> Table:
        match table:
            case "ACL_COUNTER_RULE_MAP":
                return counters.rule_map(self._acls.counters())
            case "COUNTERS_RIF_NAME_MAP":
                return layer3_tables.interface_name_map(self.asic)
            case "COUNTERS_LAG_NAME_MAP":
                return layer3_tables.lag_name_map(self.asic, self.config)
            case "CRM":
                usage = counters.acl_usage(self._acls.counters(), self._acl_capacity)
                if "BGP_NEIGHBOR" in self.config and (keys is None or "STATS" in keys):
                    usage["STATS"] = self.routes.usage()
                return usage
            case "COUNTERS" if is_polled(self.config, "ACL"):
                metered = self.meters.tables(self.config)[table]
                return metered | counters.rule_hits(self._acls.counters())
        return self.meters.tables(self.config).get(table, {})

    def _asic_table(self, table: str) -> Table:
        """`ASIC_STATE:TYPE` lists the objects of one type, under the keys that `ASIC_STATE` has."""
        name, _, kind = table.partition(":")
        if name != "ASIC_STATE" or self._is_starting:
            return {}
        ports = self.meters.tables(self.config).get("COUNTERS_PORT_NAME_MAP", {}).get("", {})
        objects = counters.asic_state(self._acls.counters())
        objects |= layer3_tables.asic_state(self.asic, self.config, ports)
        return {key: e for key, e in objects.items() if kind in ("", key.partition(":")[0])}

    def _complete(self, pending: PendingSet) -> None:
        while not pending.done:
            self.step()
        if pending.error:
            raise pending.error

    def _finish(self, error: SetError | None) -> None:
        pending, _ = self._queue.popleft()
        pending.done, pending.error = True, error
        self._checkpoint = None

    def _serve(
        self, pending: PendingSet, operations: Sequence[Operation], checkpoint: Config
    ) -> Iterator[None]:
        patch: Sequence[Operation] = ()
        if stages_for_reboot(operations):
            self._gcu.validate(operations[-1].value, operations)
        elif patch := build_patch(operations, checkpoint):
            yield from self._apply(pending, patch)
        if pending.fail_after is not None:
            raise SetError.from_gcu(Cause.UNFINISHED, "injected after the last move")
        if patch and pending.saves:
            self.save()

    def _apply(self, pending: PendingSet, patch: Sequence[Operation]) -> Iterator[None]:
        target, moves, sort_seconds = self._gcu.plan(self.config, patch)
        pending.planned_moves = len(moves)
        pending.seconds += sort_seconds
        yield
        for move in moves:
            if pending.moves == pending.fail_after:
                raise SetError.from_gcu(Cause.UNFINISHED, f"injected after {pending.moves} moves")
            self._move(move)
            pending.moves += 1
            pending.seconds += MOVE_SECONDS
            yield
        self._gcu.verify(self.config, target)

    def _move(self, move: Changes) -> None:
        self.flaps += [
            key
            for (table, key), entry in move.items()
            if table == "PORT" and is_up(lookup(self.config, table, key)) and not is_up(entry)
        ]
        self._write(move)
        self.moves += 1
        if self._record:
            self.history.append(self.config)

    def _write(self, changes: Changes) -> None:
        self._change_to(write(self.config, changes), changes)

    def _change_to(self, config: Config, changes: Changes) -> None:
        if ("DEVICE_METADATA", "localhost") in changes and not links.runs_frrcfgd(self.config):
            self._left_by_bgpmon = self._bgpmon()
        before, self.config = self.config, config
        self.routes.notice(table for table, _ in changes)
        for (table, port), entry in changes.items():
            is_live_port = table == "PORT" and port not in self.dead_links
            if is_live_port and is_up(lookup(before, table, port)) != is_up(entry):
                self._link_changes[port] += 1
        if self._buffers:
            self.config = write(self.config, self._buffers.react(before, self.config, changes))
        self.meters.notice(self.config, changes)
        self._acls.notice(changes)
        self.control_plane.notice(self.config, changes)
        self._switch_wide.notice(changes)
        self._layer3.notice(self.config, changes)
        self._is_behind = not self.auto_program
        if self.auto_program:
            self._acls.catch_up(self.config)
            self._layer3.catch_up()
