"""The interface of every switch client, and its errors."""

from collections.abc import Sequence
from typing import Protocol

from railwright.common.errors import UserError
from railwright.configdb.config import Config, Entry, Table
from railwright.configdb.patch import Op
from railwright.sonic import leader_term

READ_SECONDS = 30.0
SET_SECONDS = 800.0
"""Longer than the gNMI server's worst case: checkpoint 60 s, patch 600, save 60, clean-up 60."""

SURE_KEYS = 25
"""`read_keys` finds every existing key of a group this small. It may miss some of a larger one."""


class SwitchError(UserError):
    def __init__(self, message: str, *, may_land: bool = False) -> None:
        super().__init__(message)
        self.may_land = may_land
        """Whether the Set may still be running, or may yet start."""


class Unreachable(SwitchError):
    """Nothing answered, or the connection broke."""


class Denied(SwitchError):
    """The switch answered, but does not serve that database, or not to this login."""


class TooLarge(SwitchError):
    """From 202605, the gNMI server sends no reply above 4 MiB."""


def require_term() -> None:
    """Raises if leadership has ended. Call it just before sending, after any wait."""
    if leader_term.is_over():
        raise SwitchError(leader_term.NOT_SENT)


class SwitchClient(Protocol):
    """Each call has a deadline, and raises SwitchError on failure."""

    asks_frr: bool
    """Whether `read_bgp_summary` lists every session."""

    async def read_config(self) -> Config: ...

    async def confirms(self, tables: Config) -> bool:
        """Whether CONFIG_DB is seen to have exactly these tables, none of which is empty.

        False proves nothing, so the caller then reads the whole configuration.
        """

    async def read_acl_status(self) -> dict[str, str]:
        """Returns STATE_DB's status of each ACL table (`name`) and rule (`table|name`)."""

    async def read_table(self, database: str, table: str) -> Table:
        """Returns a table of a database such as STATE_DB. An absent table is empty."""

    async def read_entry(self, database: str, *path: str) -> Entry:
        """Returns one Redis hash, or an empty one if absent. Some tables are a hash with no key."""

    async def read_keys(self, database: str, table: str, groups: Sequence[Sequence[str]]) -> Table:
        """Returns the keys that exist. A switch may lack any whole group of them."""

    async def read_bgp_summary(self, *, all_vrfs: bool = False) -> dict[str, bool]:
        """Returns whether each visible session is Established, by peer."""

    async def read_version(self) -> str:
        """Returns the image's `build_version`, which is empty if the switch does not report it."""

    async def write(self, ops: Sequence[Op]) -> None:
        """Applies a patch. After an error, any part of it may have been applied."""

    async def close(self) -> None: ...
