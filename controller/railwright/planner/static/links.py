"""Orders the Sets by which a link changes its form, as from a routed port to a port channel.

A port leaves its old form, and only then joins the new: SONiC's models refuse a routed port in a
VLAN, and its daemons cannot put one in a port channel. In between it forwards nothing, which is
when a host's isolation tables move to its new link.
"""

from collections.abc import Iterable

from railwright.configdb.config import Config, Edits, edited, lookup
from railwright.configdb.interfaces import (
    CHANNEL_MEMBERS,
    GROUPS,
    LINK_TABLES,
    MEMBERS,
    ROUTED,
    attached_ports,
    group_key,
    member_of,
)

_LEFT_FIRST = {*ROUTED, *MEMBERS, "BGP_NEIGHBOR", "BGP_NEIGHBOR_AF"}


def changes_form(edits: Edits) -> bool:
    return any(key.table in (*GROUPS, *MEMBERS) for key in edits)


def first_link_edits(edits: Edits) -> Edits:
    """Returns the next Set: leave the old form, add the groups, then add their members."""
    if not any(key.table in LINK_TABLES for key in edits):
        return {}
    left: Edits = {
        k: None for k, entry in edits.items() if entry is None and k.table in _LEFT_FIRST
    }
    groups: Edits = {k: e for k, e in edits.items() if e is not None and k.table in GROUPS}
    members: Edits = {k: e for k, e in edits.items() if k.table == CHANNEL_MEMBERS}
    return left or groups or members


def with_joining_members(config: Config, features: Iterable[Edits]) -> Config:
    """Adds each port that is ready to join a port channel, so that the tables are bound first.

    A table that is bound to a member is Inactive, and a port channel with no table is open.
    """
    joining: Edits = {
        key: entry
        for edits in features
        for key, entry in edits.items()
        if key.table == CHANNEL_MEMBERS and entry is not None and lookup(config, key) is None
        if lookup(config, group_key(key.head)) is not None
    }
    if not joining:
        return config
    in_use = attached_ports(config)
    return edited(config, {k: e for k, e in joining.items() if member_of(k) not in in_use})
