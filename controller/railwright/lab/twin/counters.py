"""ACL rule counters, and their entries in COUNTERS_DB and ASIC_DB."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from railwright.lab.twin.config import Entry, Table

# An object's id carries its SAI type above the low 48 bits.
TABLE_IDS, COUNTER_IDS = 0x7 << 48, 0x9 << 48
_PACKET_BYTES = 4096


@dataclass
class RuleCounter:
    """Created and destroyed with its rule, so an edited rule counts from zero under a new id."""

    id: int
    table_id: int
    packets: int = 0
    # Simulated packets since the last poll.
    unpolled: float = 0.0


def rule_map(counters: Mapping[str, RuleCounter]) -> Table:
    ids: Entry = {rule.replace("|", ":", 1): oid(each.id) for rule, each in counters.items()}
    return {"": ids} if ids else {}


def rule_hits(counters: Mapping[str, RuleCounter]) -> Table:
    return {
        oid(counter.id): {
            "SAI_ACL_COUNTER_ATTR_PACKETS": str(counter.packets),
            "SAI_ACL_COUNTER_ATTR_BYTES": str(counter.packets * _PACKET_BYTES),
        }
        for counter in counters.values()
    }


def asic_state(counters: Mapping[str, RuleCounter]) -> Table:
    objects: Table = {}
    for counter in counters.values():
        objects[f"SAI_OBJECT_TYPE_ACL_COUNTER:{oid(counter.id)}"] = {
            "SAI_ACL_COUNTER_ATTR_TABLE_ID": oid(counter.table_id),
            "SAI_ACL_COUNTER_ATTR_ENABLE_BYTE_COUNT": "true",
            "SAI_ACL_COUNTER_ATTR_ENABLE_PACKET_COUNT": "true",
        }
    return objects


def acl_usage(counters: Mapping[str, RuleCounter], capacity: int | None) -> Table:
    """Builds CRM's ACL usage. Tables share one capacity, so each reports all that is free."""
    if capacity is None:
        return {}
    return {
        f"ACL_TABLE_STATS:{table_id:#x}": {
            "crm_stats_acl_entry_used": str(used),
            "crm_stats_acl_entry_available": str(capacity - len(counters)),
        }
        for table_id, used in Counter(each.table_id for each in counters.values()).items()
    }


def oid(number: int) -> str:
    return f"oid:{number:#x}"
