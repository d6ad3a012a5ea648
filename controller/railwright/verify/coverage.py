"""Names whatever a configuration holds that the other checks do not understand."""

from collections.abc import Iterable, Iterator

from railwright.common.text import listed
from railwright.configdb.config import Table
from railwright.configdb.control_plane import CONTROL_PLANE
from railwright.verify.acl import FILTERS
from railwright.verify.findings import Finding
from railwright.verify.subject import Subject
from railwright.verify.tables import HARMLESS, MODELLED, UNMODELLED, Fields

_OTHER_TYPES = (CONTROL_PLANE, "MIRROR", "MIRRORV6", "MIRROR_DSCP")
_ACTIONS = ("FORWARD", "DROP", "ACCEPT", "REDIRECT")


def check_coverage(subject: Subject) -> Iterator[Finding]:
    for name, rows in subject.config.items():
        if not rows or name in HARMLESS:
            continue
        if name in UNMODELLED:
            yield subject.unmodelled(name, f"it {UNMODELLED[name]}")
        elif name not in MODELLED:
            message = f"{name} is no table of SONiC's models, so what it does is not known"
            yield subject.finding("UnknownTable", name, message, "remove it")
        elif fields := MODELLED[name]:
            yield from _of_fields(subject, name, rows, fields)
    yield from _of_rules(subject)
    yield from _beyond_config_db(subject)


def _of_fields(subject: Subject, table: str, rows: Table, fields: Fields) -> Iterator[Finding]:
    for field in sorted(set[str]().union(*rows.values())):
        # aclorch alone ignores the case of a field's name.
        name = field.upper() if table == "ACL_RULE" else field
        values = fields.understood.get(name)
        if name == field and values is not None and not values:
            continue
        having = {key: entry for key, entry in rows.items() if field in entry}
        if values:
            if odd := [key for key, entry in having.items() if str(entry[field]) not in values]:
                what = f"its {field} is not {' or '.join(sorted(values))}"
                yield subject.unmodelled(f"{table}|{odd[0]}", what)
        elif values is not None:
            for key in (key for key, entry in having.items() if _has_twice(entry.keys(), name)):
                yield subject.unmodelled(f"{table}|{key}", f"it has {name} in two spellings")
        elif name in fields.unmodelled:
            yield subject.unmodelled(f"{table}|{min(having)}", f"it has {field}")
        else:
            cause = f"{table}|{min(having)}"
            message = f"{cause} has the field {field}, and what that does is not known"
            yield subject.finding("UnknownField", cause, message, "remove the field")


def _has_twice(fields: Iterable[str], name: str) -> bool:
    return sum(field.upper() == name for field in fields) > 1


def _of_rules(subject: Subject) -> Iterator[Finding]:
    """A rule with no table is never installed."""
    tables, custom = subject.table("ACL_TABLE"), subject.table("ACL_TABLE_TYPE")
    kinds = {name: str(entry.get("type")) for name, entry in tables.items()}
    for name in (name for name, kind in kinds.items() if kind == CONTROL_PLANE):
        if "services" not in tables[name]:
            yield subject.unmodelled(
                f"ACL_TABLE|{name}", "it has no services, which stops caclmgrd"
            )
    for name, fields in subject.rules.items():
        table = name.partition("|")[0]
        kind, action = kinds.get(table, CONTROL_PLANE), fields.get("PACKET_ACTION", "FORWARD")
        is_filter = kind in FILTERS or kind in custom
        actions = _ACTIONS if is_filter else ("FORWARD",)
        if not is_filter and kind not in _OTHER_TYPES:
            yield subject.unmodelled(f"ACL_TABLE|{table}", f"it has rules, and the type {kind}")
        elif kind != CONTROL_PLANE and action.upper().partition(":")[0] not in actions:
            yield subject.unmodelled(f"ACL_RULE|{name}", f"its action is {action}")


def _beyond_config_db(subject: Subject) -> Iterator[Finding]:
    """APPL_DB can supply rules too, and a removal can fail."""
    active = (name for name, state in (subject.status or {}).items() if state == "Active")
    if unseen := [name for name in active if "|" in name and name not in subject.rules]:
        message = f"STATE_DB has {listed(sorted(unseen), 2)} Active, which CONFIG_DB does not hold"
        remedy = "wait for its removal, or find what else writes rules"
        yield subject.finding("UnknownRule", "ACL_RULE", message, remedy)
