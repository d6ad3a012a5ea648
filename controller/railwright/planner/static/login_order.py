"""The order in which control-plane ACLs change, so that no move opens a login or shuts one out.

A table is filled and emptied while it names no service that caclmgrd knows, so all its rules
take effect in one move. Before 202605 the updater swaps a service in two, adding the new name
first, and caclmgrd passes over the unknown name beside it.

The first rule in either IP version shuts both, and no move can open two tables. So the version
that Railwright uses is opened first, and the other in the next Set.
"""

from enum import IntEnum, auto

from railwright.compiler.features.logins import CARD, OTHER, is_login_entry, table_entry
from railwright.configdb.config import Config, Edits, Key, edited, lookup
from railwright.configdb.control_plane import control_rules
from railwright.topology.addresses import spans_in

IDLE_TABLE = table_entry("NONE")


class _Turn(IntEnum):
    FILL = auto()
    ACCEPT_OWN_VERSION = auto()
    ACCEPT_OTHER_VERSION = auto()
    ADD = auto()
    STOP = auto()
    STOP_OTHER_VERSION = auto()
    STOP_OWN_VERSION = auto()
    REMOVE_RULES = auto()
    REMOVE_TABLES = auto()
    """After their rules, since caclmgrd dies if it hears of a rule whose table has gone."""


def first_login_edits(config: Config, edits: Edits, version: int = 4) -> Edits:
    """The next Set towards those of the edits that concern these ACLs."""
    turns: dict[_Turn, Edits] = {}
    for key in filter(is_login_entry, edits):
        table, entry = lookup(config, Key("ACL_TABLE", key.head)), edits[key]
        is_idle = table in (None, IDLE_TABLE)
        is_other, is_own = key.head in OTHER.values(), key.head == OTHER[version]
        if key.head == CARD and entry is not None:
            turn = _Turn.FILL  # It comes first and goes last, with both its services at once.
        elif key.table == "ACL_RULE":
            turn = _Turn.REMOVE_RULES if entry is None else _Turn.FILL if is_idle else _Turn.ADD
        elif entry is None and (is_idle or key.head == CARD):
            turn = _Turn.REMOVE_TABLES
        elif entry is None:
            stop = _Turn.STOP_OWN_VERSION if is_own else _Turn.STOP_OTHER_VERSION
            turn, entry = stop if is_other else _Turn.STOP, IDLE_TABLE
        elif table is None:
            turn, entry = _Turn.FILL, IDLE_TABLE
        else:
            accept = _Turn.ACCEPT_OWN_VERSION if is_own else _Turn.ACCEPT_OTHER_VERSION
            turn = accept if is_other else _Turn.ADD
        turns.setdefault(turn, {})[key] = entry
    return turns[min(turns)] if turns else {}


def managed_over(address: str, config: Config) -> int:
    """The IP version by which Railwright reaches the switch. For a name, the likelier one."""
    networks = (key.partition("|")[2] for key in config.get("MGMT_INTERFACE", ()))
    return min((span.version for span in [*spans_in([address])] or spans_in(networks)), default=4)


def adds_first_rule(config: Config, edits: Edits) -> bool:
    return not any(control_rules(config)) and any(control_rules(edited(config, edits)))


def stops_accepting(config: Config, edits: Edits) -> bool:
    """Whether they leave it to the site's rules who gets in."""
    tables = {rule.table for rule in control_rules(config)}.intersection(OTHER.values())
    return any(edits.get(Key("ACL_TABLE", name), {}) is None for name in tables)


def changes_access(config: Config, edits: Edits) -> bool:
    if not any(map(is_login_entry, edits)):
        return False
    return {*control_rules(config)} != {*control_rules(edited(config, edits))}
