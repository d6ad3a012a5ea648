"""nftables chains, and the transaction that replaces one set of them with another."""

from collections.abc import Sequence
from typing import NamedTuple

_TABLE = "lab"


class Chain(NamedTuple):
    rules: Sequence[str]
    hook: str = ""


Ruleset = dict[tuple[str, str], Chain]
"""Chains by family and name."""


def transaction(old: Ruleset, new: Ruleset) -> str:
    """Returns the script from `old` to `new`. Chains are refilled: hooks cannot swap atomically."""

    def named(key: tuple[str, str]) -> str:
        return f"{key[0]} {_TABLE} {key[1]}"

    lines = [f"add table {f} {_TABLE}" for f in {f for f, _ in new} - {f for f, _ in old}]
    for key, chain in new.items():
        if key not in old:
            hook = f"{{ type filter hook {chain.hook}; }}" if chain.hook else ""
            lines.append(f"add chain {named(key)} {hook}")
    lines += (f"flush chain {named(key)}" for key in old if old[key] != new.get(key))
    for key, chain in new.items():
        if chain != old.get(key):
            lines += (f"add rule {named(key)} {rule}" for rule in chain.rules)
    lines += (f"delete chain {named(key)}" for key in old if key not in new)
    return "".join(f"{line}\n" for line in lines)
