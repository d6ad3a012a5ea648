"""Simulates orchagent's AclOrch: what reaches the ASIC, when, and what STATE_DB reports."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from random import Random

from railwright.lab.twin.config import Changes, Config, Entry, EntryId, items, lookup, text
from railwright.lab.twin.counters import COUNTER_IDS, TABLE_IDS, RuleCounter

_TYPE, _TABLE, _RULE = "ACL_TABLE_TYPE", "ACL_TABLE", "ACL_RULE"
_ACTIVE, _INACTIVE, _PENDING = "Active", "Inactive", "Pending creation"


@dataclass(frozen=True)
class _TableType:
    matches: Collection[str]
    actions: Collection[str] = ("PACKET_ACTION",)


_L4 = "IP_TYPE IP_PROTOCOL L4_SRC_PORT L4_DST_PORT L4_SRC_PORT_RANGE L4_DST_PORT_RANGE TCP_FLAGS"
_IPV4 = f"{_L4} VLAN_ID SRC_IP DST_IP ICMP_TYPE ICMP_CODE ETHER_TYPE".split()
_IPV6 = f"{_L4} VLAN_ID SRC_IPV6 DST_IPV6 ICMPV6_TYPE ICMPV6_CODE".split()
_MIRRORING = ("MIRROR_INGRESS_ACTION", "MIRROR_EGRESS_ACTION")
_CONTROL_PLANE = _TableType(())
_BUILT_IN_TYPES = {
    "L3": _TableType(_IPV4),
    "L3V6": _TableType(_IPV6),
    "MIRROR": _TableType([*_IPV4, "DSCP", "IN_PORTS"], _MIRRORING),
    "MIRRORV6": _TableType([*_IPV6, "DSCP"], _MIRRORING),
    "MIRROR_DSCP": _TableType(["DSCP"], _MIRRORING),
    "CTRLPLANE": _CONTROL_PLANE,
}


class AclOrch:
    """Applies CONFIG_DB's ACL changes one entry at a time, so it can lag behind."""

    def __init__(self, capacity: int | None, shuffle: Random | None) -> None:
        self._capacity = capacity
        self._shuffle = shuffle
        self._types = dict(_BUILT_IN_TYPES)
        self._tables: dict[str, Entry] = {}
        self._table_types: dict[str, _TableType] = {}
        self._rules: dict[str, Entry] = {}
        self._serials = count(0x600)
        self._table_ids: dict[str, int] = {}
        self._counters: dict[str, RuleCounter] = {}
        self._statuses: dict[str, dict[str, Entry]] = {_TYPE: {}, _TABLE: {}, _RULE: {}}
        # Entries to process. True if the entry was deleted meanwhile, even if it has been re-added.
        self._queue: dict[EntryId, bool] = {}
        # Entries that wait for a type, a table or room in the ASIC.
        self._waiting: dict[EntryId, bool] = {}

    def notice(self, changes: Changes) -> None:
        for entry_id, entry in changes.items():
            if entry_id[0] in self._statuses:
                self._waiting.pop(entry_id, None)
                self._queue[entry_id] = self._queue.get(entry_id, False) or entry is None

    def step(self, config: Config) -> bool:
        if not self._queue:
            return False
        queue, shuffle = self._queue, self._shuffle
        self._handle(config, shuffle.choice(list(queue)) if shuffle else next(iter(queue)))
        return True

    def catch_up(self, config: Config) -> None:
        while self._queue:
            for entry_id in list(self._queue):
                self._handle(config, entry_id)

    def state(self) -> Config:
        return {f"{table}_TABLE": dict(self._statuses[table]) for table in (_TABLE, _RULE)}

    def programmed(self, config: Config) -> Config:
        held = config | {_TABLE: dict(self._tables), _RULE: dict(self._rules)}
        return {name: table for name, table in held.items() if table}

    def counters(self) -> dict[str, RuleCounter]:
        """Returns the counter of each rule in the ASIC."""
        return {key: self._counters[key] for key in self._rules}

    def _handle(self, config: Config, entry_id: EntryId) -> None:
        deleted = self._queue.pop(entry_id)
        table, key = entry_id
        entry = lookup(config, table, key)
        if deleted or entry is None:
            self._delete(table, key)
        elif table == _RULE and key in self._rules:
            # An edit is a removal and a creation, and the status does not show the gap.
            del self._rules[key]
        else:
            self._create(config, entry_id, entry)
            return
        if entry is not None:
            self._queue[entry_id] = False

    def _delete(self, table: str, key: str) -> None:
        self._statuses[table].pop(key, None)
        if table == _RULE:
            self._counters.pop(key, None)
        if table == _TYPE:
            if key not in _BUILT_IN_TYPES:
                self._types.pop(key, None)
        elif table == _TABLE:
            self._destroy_table(key)
        elif self._rules.pop(key, None) is not None:
            self._retry()

    def _create(self, config: Config, entry_id: EntryId, entry: Entry) -> None:
        table, key = entry_id
        if table == _TYPE:
            # Redefining a type is ignored.
            matches, actions = (items(entry.get(field, [])) for field in ("MATCHES", "ACTIONS"))
            self._types.setdefault(key, _TableType(matches, actions))
            self._retry()
            return
        create = self._create_table if table == _TABLE else self._create_rule
        if status := create(config, key, entry):
            self._statuses[table][key] = {"status": status}
        if status == _PENDING:
            self._waiting[entry_id] = False

    def _create_table(self, config: Config, name: str, table: Entry) -> str:
        if not _can_bind(config, items(table.get("ports", []))):
            return _INACTIVE  # A table that is already in the ASIC stays as it was.
        held = self._tables.get(name)
        if held and any(held.get(field) != table.get(field) for field in ("type", "stage")):
            self._destroy_table(name)
        if name not in self._tables:
            type_name = text(table, "type")
            if type_name not in self._types:
                return _PENDING if lookup(config, _TYPE, type_name) else _INACTIVE
            self._table_types[name] = self._types[type_name]
            self._table_ids[name] = TABLE_IDS + next(self._serials)
            self._retry()
        self._tables[name] = table
        return _ACTIVE

    def _destroy_table(self, name: str) -> None:
        """Removes a table and its rules. As in orchagent, the rules' statuses are left stale."""
        if self._tables.pop(name, None) is not None:
            del self._table_types[name], self._table_ids[name]
            self._rules = {k: r for k, r in self._rules.items() if not k.startswith(f"{name}|")}
            self._retry()

    def _create_rule(self, config: Config, key: str, rule: Entry) -> str | None:
        table = key.partition("|")[0]
        table_type = self._table_types.get(table)
        if table_type is None:
            self._waiting[_RULE, key] = False
            return None
        if table_type is _CONTROL_PLANE:
            return None  # caclmgrd turns these into iptables rules.
        if not _is_installable(config, table_type, rule):
            return _INACTIVE
        if self._capacity is not None and len(self._rules) >= self._capacity:
            return _PENDING
        self._rules[key] = rule
        self._counters[key] = RuleCounter(COUNTER_IDS + next(self._serials), self._table_ids[table])
        return _ACTIVE

    def _retry(self) -> None:
        self._queue |= self._waiting
        self._waiting = {}


def _can_bind(config: Config, names: Collection[str]) -> bool:
    """No table binds to a port channel's member or to a sub-interface."""
    members = {key.partition("|")[2] for key in config.get("PORTCHANNEL_MEMBER", ())}
    return members.isdisjoint(names) and not any("." in name for name in names)


def _is_installable(config: Config, table_type: _TableType, rule: Entry) -> bool:
    actions = [field for field in rule if field.endswith("_ACTION")]
    matches = [field for field in rule if field not in actions and field != "PRIORITY"]
    ports = [*items(rule.get("IN_PORTS", [])), *items(rule.get("OUT_PORTS", []))]
    return (
        bool(actions and matches)
        and all(action in table_type.actions for action in actions)
        and all(match in table_type.matches for match in matches)
        and all(port in config.get("PORT", ()) for port in ports)
        # ACCEPT passes validation, but only control-plane rules may use it.
        and rule.get("PACKET_ACTION") != "ACCEPT"
    )
