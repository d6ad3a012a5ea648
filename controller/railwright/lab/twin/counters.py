"""ACL rule counters, and their entries in COUNTERS_DB and ASIC_DB."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from railwright.lab.twin.config import Config, Entry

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


def counters_db(
    counters: Mapping[str, RuleCounter], capacity: int | None, *, polled: bool
) -> Config:
    ids: Entry = {rule.replace("|", ":", 1): oid(each.id) for rule, each in counters.items()}
    hits: dict[str, Entry] = {
        oid(counter.id): {
            "SAI_ACL_COUNTER_ATTR_PACKETS": str(counter.packets),
            "SAI_ACL_COUNTER_ATTR_BYTES": str(counter.packets * _PACKET_BYTES),
        }
        for counter in counters.values()
    }
    return {
        "ACL_COUNTER_RULE_MAP": {"": ids} if ids else {},
        "COUNTERS": hits if polled else {},
        "CRM": {} if capacity is None else _resources(counters, capacity),
    }


def asic_db(counters: Mapping[str, RuleCounter]) -> Config:
    objects: dict[str, Entry] = {}
    for counter in counters.values():
        objects[f"SAI_OBJECT_TYPE_ACL_COUNTER:{oid(counter.id)}"] = {
            "SAI_ACL_COUNTER_ATTR_TABLE_ID": oid(counter.table_id),
            "SAI_ACL_COUNTER_ATTR_ENABLE_BYTE_COUNT": "true",
            "SAI_ACL_COUNTER_ATTR_ENABLE_PACKET_COUNT": "true",
        }
    return {"ASIC_STATE": objects}


def _resources(counters: Mapping[str, RuleCounter], capacity: int) -> dict[str, Entry]:
    """Builds CRM's ACL usage. Tables share one capacity, so each reports all that is free."""
    return {
        f"ACL_TABLE_STATS:{table_id:#x}": {
            "crm_stats_acl_entry_used": str(used),
            "crm_stats_acl_entry_available": str(capacity - len(counters)),
        }
        for table_id, used in Counter(each.table_id for each in counters.values()).items()
    }


def oid(number: int) -> str:
    return f"oid:{number:#x}"
