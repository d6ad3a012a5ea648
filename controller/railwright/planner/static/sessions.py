"""A BGP session whose create-only fields change is removed in one Set, and added in a later one.

GCU would do the same by itself, but on 202505 it searches for minutes over one session.
"""

from railwright.configdb.bgp_policy import FAMILIES
from railwright.configdb.config import Config, Edits, Key, entries, lookup
from railwright.configdb.limits import changed_fields

_CREATE_ONLY = {"asn", "name", "local_addr", "holdtime", "keepalive", "nhopself", "rrclient"}


def replaced_sessions(config: Config, edits: Edits) -> Edits:
    """Returns the current entries of the sessions to replace, and of their address families."""
    found: Edits = {
        key: old
        for key, new in edits.items()
        if key.table == "BGP_NEIGHBOR" and new is not None and (old := lookup(config, key))
        if changed_fields(old, new) & _CREATE_ONLY
    }
    for key, family in entries(config, FAMILIES) if found else ():
        if Key("BGP_NEIGHBOR", key.name.rpartition("|")[0]) in found:
            found[key] = family
    return found
