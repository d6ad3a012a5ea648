"""The order in which control-plane ACLs change, so that no move opens or blocks a login.

A table is filled and emptied while it names no service that caclmgrd knows, so all its rules
take effect in one move. Before 202605 GCU replaces a service in two moves, adding the new name
first, and caclmgrd ignores the unknown name beside it.

The first rule in either IP version closes both, and no move can open two tables. So the version
that Railwright uses is opened first, and the other in the next Set.
"""

from enum import IntEnum, auto

from railwright.compiler.features.logins import CARD, OTHER, is_login_entry, table_entry
from railwright.configdb.config import Config, Edits, Key, edited, lookup
from railwright.configdb.control_plane import control_rules
from railwright.topology.addresses import spans_in

IDLE_TABLE = table_entry("NONE")


class _Phase(IntEnum):
    FILL = auto()
    ACCEPT_OWN_VERSION = auto()
    ACCEPT_OTHER_VERSION = auto()
    ADD = auto()
    STOP = auto()
    STOP_OTHER_VERSION = auto()
    STOP_OWN_VERSION = auto()
    REMOVE_RULES = auto()
    REMOVE_TABLES = auto()
    """After their rules, since caclmgrd crashes on a rule whose table has gone."""


def first_login_edits(config: Config, edits: Edits, version: int = 4) -> Edits:
    """Returns the next Set of those edits that are to control-plane ACLs."""
    phases: dict[_Phase, Edits] = {}
    for key in filter(is_login_entry, edits):
        table, entry = lookup(config, Key("ACL_TABLE", key.head)), edits[key]
        is_idle = table in (None, IDLE_TABLE)
        is_other, is_own = key.head in OTHER.values(), key.head == OTHER[version]
        if key.head == CARD and entry is not None:
            phase = _Phase.FILL  # The card's table is added first and removed last, in one move.
        elif key.table == "ACL_RULE":
            phase = _Phase.REMOVE_RULES if entry is None else _Phase.FILL if is_idle else _Phase.ADD
        elif entry is None and (is_idle or key.head == CARD):
            phase = _Phase.REMOVE_TABLES
        elif entry is None:
            stop = _Phase.STOP_OWN_VERSION if is_own else _Phase.STOP_OTHER_VERSION
            phase, entry = stop if is_other else _Phase.STOP, IDLE_TABLE
        elif table is None:
            phase, entry = _Phase.FILL, IDLE_TABLE
        else:
            accept = _Phase.ACCEPT_OWN_VERSION if is_own else _Phase.ACCEPT_OTHER_VERSION
            phase = accept if is_other else _Phase.ADD
        phases.setdefault(phase, {})[key] = entry
    return phases[min(phases)] if phases else {}


def managed_over(address: str, config: Config) -> int:
    """Returns the IP version by which the switch is reached. For a host name, the likelier."""
    networks = (key.partition("|")[2] for key in config.get("MGMT_INTERFACE", ()))
    return min((span.version for span in [*spans_in([address])] or spans_in(networks)), default=4)


def adds_first_rule(config: Config, edits: Edits) -> bool:
    return not any(control_rules(config)) and any(control_rules(edited(config, edits)))


def stops_accepting(config: Config, edits: Edits) -> bool:
    """Whether the edits remove the accept-all tables, leaving access to the site's rules."""
    tables = {rule.table for rule in control_rules(config)}.intersection(OTHER.values())
    return any(edits.get(Key("ACL_TABLE", name), {}) is None for name in tables)


def changes_access(config: Config, edits: Edits) -> bool:
    if not any(map(is_login_entry, edits)):
        return False
    return {*control_rules(config)} != {*control_rules(edited(config, edits))}
