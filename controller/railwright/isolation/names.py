"""The names of the isolation tables and rules. They are a stored format: switches carry them."""

from collections.abc import Iterator

from railwright.compiler import markers
from railwright.configdb.config import Config, Entry, Key, entries, lookup

TABLE_NAMES = {4: ("RW_ISOLATE", "RW_ISOLATE_B"), 6: ("RW_ISOLATE6", "RW_ISOLATE6_B")}
"""By IP version, since few ASICs match both in one table. The second is used for an upgrade."""
VERSION_OF = {name: version for version, names in TABLE_NAMES.items() for name in names}
TABLES = tuple(VERSION_OF)

NO_TENANT = GUARD_OWNER, DROP_OWNER, AUDIT_OWNER, ALLOW_OWNER = "GUARD", "DROP", "AUDIT", "ALLOW"
"""What stands for the owner in a rule that has none. No tenant's name has capitals."""


def table_in(rule_name: str) -> str:
    return rule_name.partition("|")[0]


def owner_in(rule_name: str) -> str:
    """Returns the owner in a rule's name. A name in any other form is its own owner."""
    name = rule_name.partition("|")[2]
    owner = name.removeprefix("RW_").rpartition("_")[0]
    return owner if owner and name.startswith("RW_") else rule_name


def is_isolation_rule(key: Key) -> bool:
    return key.table == "ACL_RULE" and key.head in VERSION_OF


def isolation_rules(config: Config) -> Iterator[tuple[Key, Entry]]:
    return ((key, rule) for key, rule in entries(config, "ACL_RULE") if key.head in VERSION_OF)


def is_unused(config: Config) -> bool:
    """Whether a switch is as `render` made it for no job, so that any Fabric may take it over."""
    is_rendered = markers.tokens(config) <= {1} and lookup(config, markers.OPERATOR) is None
    return is_rendered and all(owner_in(k.name) in NO_TENANT for k, _ in isolation_rules(config))
