"""Reports every table, field and rule that the other checks do not model."""

from collections.abc import Iterable, Iterator

from railwright.common.text import listed
from railwright.configdb.config import Table
from railwright.configdb.control_plane import CONTROL_PLANE
from railwright.verify.findings import Finding
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.model.acl import FILTERS
from railwright.verify.model.tables import HARMLESS, MODELLED, UNMODELLED, Fields

_OTHER_TYPES = (CONTROL_PLANE, "MIRROR", "MIRRORV6", "MIRROR_DSCP")
_ACTIONS = ("FORWARD", "DROP", "ACCEPT", "REDIRECT")


def check_coverage(switch: CheckedSwitch) -> Iterator[Finding]:
    for name, rows in switch.config.items():
        if not rows or name in HARMLESS:
            continue
        if name in UNMODELLED:
            yield switch.unmodelled(name, f"it {UNMODELLED[name]}")
        elif name not in MODELLED:
            message = f"{name} is not in SONiC's YANG models, so its effect is unknown"
            yield switch.finding("UnknownTable", name, message, "remove it")
        elif fields := MODELLED[name]:
            yield from _of_fields(switch, name, rows, fields)
    yield from _of_rules(switch)
    yield from _beyond_config_db(switch)


def _of_fields(switch: CheckedSwitch, table: str, rows: Table, fields: Fields) -> Iterator[Finding]:
    for field in sorted(set[str]().union(*rows.values())):
        # Only aclorch ignores the case of field names.
        name = field.upper() if table == "ACL_RULE" else field
        values = fields.understood.get(name)
        if name == field and values is not None and not values:
            continue
        having = {key: entry for key, entry in rows.items() if field in entry}
        if values:
            if odd := [key for key, entry in having.items() if str(entry[field]) not in values]:
                what = f"its {field} is not {' or '.join(sorted(values))}"
                yield switch.unmodelled(f"{table}|{odd[0]}", what)
        elif values is not None:
            for key in (key for key, entry in having.items() if _has_twice(entry.keys(), name)):
                yield switch.unmodelled(f"{table}|{key}", f"it has {name} in two spellings")
        elif name in fields.unmodelled:
            yield switch.unmodelled(f"{table}|{min(having)}", f"it has {field}")
        else:
            cause = f"{table}|{min(having)}"
            message = f"{cause} has the field {field}, whose effect is unknown"
            yield switch.finding("UnknownField", cause, message, "remove the field")


def _has_twice(fields: Iterable[str], name: str) -> bool:
    return sum(field.upper() == name for field in fields) > 1


def _of_rules(switch: CheckedSwitch) -> Iterator[Finding]:
    """Checks table types and rule actions. A rule with no table is never installed."""
    tables, custom = switch.table("ACL_TABLE"), switch.table("ACL_TABLE_TYPE")
    kinds = {name: str(entry.get("type")) for name, entry in tables.items()}
    for name in (name for name, kind in kinds.items() if kind == CONTROL_PLANE):
        if "services" not in tables[name]:
            yield switch.unmodelled(f"ACL_TABLE|{name}", "it has no services, which stops caclmgrd")
    for name, fields in switch.rules.items():
        table = name.partition("|")[0]
        kind, action = kinds.get(table, CONTROL_PLANE), fields.get("PACKET_ACTION", "FORWARD")
        is_filter = kind in FILTERS or kind in custom
        actions = _ACTIONS if is_filter else ("FORWARD",)
        if not is_filter and kind not in _OTHER_TYPES:
            yield switch.unmodelled(f"ACL_TABLE|{table}", f"it has rules, and the type {kind}")
        elif kind != CONTROL_PLANE and action.upper().partition(":")[0] not in actions:
            yield switch.unmodelled(f"ACL_RULE|{name}", f"its action is {action}")


def _beyond_config_db(switch: CheckedSwitch) -> Iterator[Finding]:
    """Reports active rules that CONFIG_DB lacks: from APPL_DB, or left by a failed removal."""
    active = (name for name, state in (switch.status or {}).items() if state == "Active")
    if unseen := [name for name in active if "|" in name and name not in switch.rules]:
        message = f"STATE_DB has {listed(sorted(unseen), 2)} Active, which CONFIG_DB does not hold"
        remedy = "wait for its removal, or find what else writes rules"
        yield switch.finding("UnknownRule", "ACL_RULE", message, remedy)
