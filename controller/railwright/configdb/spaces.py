"""Removes stray spaces from the tables that describe ports, addresses and neighbours."""

import re

from railwright.configdb.config import Config, Table

# Elsewhere a space may be part of a secret or a banner.
_TABLES = re.compile(
    "PORT|PORTCHANNEL|VLAN|CABLE_LENGTH|STATIC_ROUTE|(DEVICE|BGP)_.*|.*(INTERFACE|_MEMBER)"
)


def trimmed(config: Config) -> Config:
    """Returns a trimmed copy, for reading only: a patch must spell keys as the switch does."""
    return config | {name: _table(config[name]) for name in filter(_TABLES.fullmatch, config)}


def _table(rows: Table) -> Table:
    table: Table = {}
    for key, entry in rows.items():
        fields = table.setdefault("|".join(map(str.strip, key.split("|"))), {})
        for field, value in entry.items():
            if isinstance(value, str) and "password" not in field:
                value = value.strip()
            fields[field.strip()] = value
    return table
