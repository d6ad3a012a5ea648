"""Changes to a BGP session's policy, made so that no route is withdrawn on the way.

FRR passes nothing in a direction that has no policy, or whose policy is not defined. It takes a
new one without a reset, by asking for the routes again and sending its own.
"""

from railwright.configdb.config import Config, Edits, Entry, Key, entries, items_of, lookup, missing
from railwright.configdb.interfaces import ROUTED

FAMILIES = "BGP_NEIGHBOR_AF"
ROUTE_MAPS = ("route_map_in", "route_map_out")
FILTER_LISTS = ("filter_list_in", "filter_list_out")
LINK_LOCAL = "ipv6_use_link_local_only"
"""Without it, neighsyncd ignores an interface's link-local neighbours, so routes via them fail."""

_POLICIES = {*ROUTE_MAPS, *FILTER_LISTS}
_DEFINITIONS = ("AS_PATH_SET", "ROUTE_MAP_SET", "ROUTE_MAP")


def passes_any_path(config: Config, name: str) -> bool:
    """Whether an AS-path set permits all. frrcfgd permits every member, whatever its action."""
    return ".*" in items_of(config.get("AS_PATH_SET", {}).get(name, {}).get("as_path_set_member"))


def _is_bare_permit(config: Config, name: str) -> bool:
    clauses = (clause for key, clause in entries(config, "ROUTE_MAP") if key.head == name)
    return [*clauses] == [{"route_operation": "permit"}]


def _passes_all(config: Config, family: Entry) -> bool:
    return all(
        (route_map in family or filter_list in family)
        and all(_is_bare_permit(config, name) for name in items_of(family.get(route_map)))
        and all(passes_any_path(config, name) for name in items_of(family.get(filter_list)))
        for route_map, filter_list in zip(ROUTE_MAPS, FILTER_LISTS, strict=True)
    )


def _policy(family: Entry) -> Entry:
    return {field: value for field, value in family.items() if field in _POLICIES}


def _only_adds_link_local(key: Key, old: Entry | None, new: Entry | None) -> bool:
    return key.table in ROUTED and old is not None and new == old | {LINK_LOCAL: "enable"}


def keeps_routes(before: Config, after: Config, key: Key) -> bool:
    """Whether this edit of an entry leaves every route as it is."""
    old, new = lookup(before, key), lookup(after, key)
    if key.table != FAMILIES or not (old and new):
        return _only_adds_link_local(key, old, new)
    is_policy = all(old.get(f) == new.get(f) for f in (old.keys() | new.keys()) - _POLICIES)
    return is_policy and _passes_all(before, old) and _passes_all(after, new)


def first_policy_edits(config: Config, edits: Edits) -> Edits:
    """Returns the next Set of a policy change: define the new, bind it, then unbind the old.

    Each step is its own Set, so that GCU may order it freely. Given all at once, GCU would remove
    the old policy first.
    """
    rebound = {
        key: (old, new)
        for key, new in edits.items()
        if key.table == FAMILIES and new and (old := lookup(config, key))
        if _policy(old) != _policy(new)
    }
    if not rebound:
        return {}
    defined: Edits = {k: e for k, e in edits.items() if k.table in _DEFINITIONS and e is not None}
    bound = {k: e for k, e in edits.items() if _only_adds_link_local(k, lookup(config, k), e)}
    bound |= missing(config, {key: old | _policy(new) for key, (old, new) in rebound.items()})
    return defined or bound or {key: edits[key] for key in rebound}
