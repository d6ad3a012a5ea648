"""Simulates orchagent's SwitchOrch, which can set hashing and trimming but never unset them."""

from collections.abc import Mapping

from railwright.lab.twin.config import Changes, Config, Entry

# Each table's fields in the order that orchagent applies them, with the capability they need.
_FIELDS = {
    "SWITCH_HASH": {
        "ecmp_hash": "ECMP_HASH_CAPABLE",
        "lag_hash": "LAG_HASH_CAPABLE",
        "ecmp_hash_algorithm": "ECMP_HASH_ALGORITHM_CAPABLE",
        "lag_hash_algorithm": "LAG_HASH_ALGORITHM_CAPABLE",
    },
    "SWITCH_TRIMMING": dict.fromkeys(
        ("size", "dscp_value", "tc_value", "queue_index"), "SWITCH_TRIMMING_CAPABLE"
    ),
}


class SwitchOrch:
    def __init__(self, capabilities: Mapping[str, str]) -> None:
        self._lacking = {name for name, value in capabilities.items() if value == "false"}
        self._held: Config = {table: {} for table in _FIELDS}

    def notice(self, changes: Changes) -> None:
        for (table, key), entry in changes.items():
            # orchagent cannot parse an empty list, which 202605's GCU writes while removing one.
            if table not in _FIELDS or entry is None or [] in entry.values():
                continue
            if held := self._applied(table, self._held[table].get(key, {}), entry):
                self._held[table] = self._held[table] | {key: held}

    def programmed(self, config: Config) -> Config:
        return {name: table for name, table in (config | self._held).items() if table}

    def _applied(self, table: str, held: Entry, entry: Entry) -> Entry:
        """Applies an entry. orchagent stops at the first removed field, so later ones go stale."""
        held, needs = dict(held), _FIELDS[table]
        for field in dict.fromkeys([*needs, *held, *entry]):
            if field not in entry:
                if field in held:
                    break
            elif needs.get(field) not in self._lacking:
                held[field] = entry[field]
        return held
