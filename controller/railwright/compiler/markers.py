"""Marker entries that record who manages a switch, and its state.

They are SCHEDULER entries that no queue uses, so they have no effect on traffic.
"""

import re
from typing import NamedTuple

from railwright.configdb.config import Config, Edits, Entry, Key, lookup, missing, whole

FENCE_PREFIX = "RW_FENCE_"
_NAME_PREFIX = "RW_SWITCH_"
_NAME = re.compile(_NAME_PREFIX + r"(?P<fabric>[a-z0-9.-]+)_(?P<switch>[a-z0-9.-]+)")
OPERATOR = Key("SCHEDULER", "RW_OPERATOR")
"""Present while an operator manages the switch."""
DRAINED = Key("SCHEDULER", "RW_DRAINED")
"""Present while a drain was made by Railwright, which may therefore undo it."""
OPEN = Key("SCHEDULER", "RW_OPEN")
"""Present from `isolation open` until `close`. The deny rules are not restored meanwhile."""
COUNTING = Key("SCHEDULER", "RW_COUNTING")
"""Present on an upgraded leaf that only counts, until its final deny rule is approved."""
INERT: Entry = {"type": "DWRR", "weight": "1"}


class SwitchName(NamedTuple):
    """The Switch that manages a device, recorded so that no other does by another address."""

    fabric: str
    switch: str

    @property
    def key(self) -> Key:
        return Key("SCHEDULER", f"{_NAME_PREFIX}{self.fabric}_{self.switch}")

    def __str__(self) -> str:
        return f"Switch {self.switch} of Fabric {self.fabric}"


def names(config: Config) -> set[SwitchName]:
    found = (_NAME.fullmatch(name) for name in config.get("SCHEDULER", {}))
    return {SwitchName(match["fabric"], match["switch"]) for match in found if match}


def naming(config: Config, name: SwitchName) -> Edits:
    """Returns the edits that leave this name on the switch, and no other."""
    others: Edits = {other.key: None for other in names(config)}
    return missing(config, others | {name.key: INERT})


def token_key(number: int) -> Key:
    return Key("SCHEDULER", f"{FENCE_PREFIX}{number}")


def tokens(config: Config) -> set[int]:
    found = (name for name in config.get("SCHEDULER", {}) if name.startswith(FENCE_PREFIX))
    numbers = (name.removeprefix(FENCE_PREFIX) for name in found)
    return {token for number in numbers if (token := whole(number)) and number[0] != "0"}


def was_applied(config: Config) -> bool:
    """Whether a command, and not an operator, last wrote to it. `render` writes token 1."""
    return not tokens(config) <= {1} and lookup(config, OPERATOR) is None


def is_marker(key: Key) -> bool:
    varies = key.table == "SCHEDULER" and key.name.startswith((FENCE_PREFIX, _NAME_PREFIX))
    return varies or key in (OPERATOR, DRAINED, OPEN, COUNTING)
