"""Inert entries that say who may write to a switch. They are schedulers that no queue uses."""

from railwright.configdb.config import Config, Entry, Key, whole

FENCE_PREFIX = "RW_FENCE_"
OPERATOR = Key("SCHEDULER", "RW_OPERATOR")
"""Present while an operator manages the switch."""
DRAINED = Key("SCHEDULER", "RW_DRAINED")
"""Present while a drain is Railwright's to undo."""
OPEN = Key("SCHEDULER", "RW_OPEN")
"""Present from `isolation open` until `close`. No one puts the drops back meanwhile."""
COUNTING = Key("SCHEDULER", "RW_COUNTING")
"""Present on an upgraded leaf until its final drop has consent. A rule counts in its place."""
INERT: Entry = {"type": "DWRR", "weight": "1"}


def token_key(number: int) -> Key:
    return Key("SCHEDULER", f"{FENCE_PREFIX}{number}")


def tokens(config: Config) -> set[int]:
    names = (name for name in config.get("SCHEDULER", {}) if name.startswith(FENCE_PREFIX))
    numbers = (name.removeprefix(FENCE_PREFIX) for name in names)
    return {token for number in numbers if (token := whole(number)) and number[0] != "0"}


def is_marker(key: Key) -> bool:
    is_token = key.table == "SCHEDULER" and key.name.startswith(FENCE_PREFIX)
    return is_token or key in (OPERATOR, DRAINED, OPEN, COUNTING)
