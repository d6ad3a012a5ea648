"""What the rollout needs from any way of reaching a switch."""

from collections.abc import Sequence
from typing import Protocol

from railwright.common.errors import UserError
from railwright.configdb.config import Config, Entry, Table
from railwright.configdb.patch import Op
from railwright.sonic import leader_term

SURE_KEYS = 25
"""`read_keys` finds all that exist of a kind this small. Of a larger, it may give up on some."""


class SwitchError(UserError):
    def __init__(self, message: str, *, may_land: bool = False) -> None:
        super().__init__(message)
        self.may_land = may_land
        """Whether the Set may be running still, or may yet start."""


class Unreachable(SwitchError):
    """Nothing answered, or the connection broke."""


class Denied(SwitchError):
    """The switch answered, but does not serve that database, or not to this login."""


class TooLarge(SwitchError):
    """From 202605, the gNMI server sends no reply above 4 MiB."""


def require_term() -> None:
    """The last thing before a write leaves, after any wait for a connection or a turn."""
    if leader_term.is_over():
        raise SwitchError(leader_term.NOT_SENT)


class SwitchClient(Protocol):
    """Each call has a deadline, and fails with a SwitchError."""

    asks_frr: bool
    """Whether `read_bgp_summary` has every session."""

    async def read_config(self) -> Config: ...

    async def read_acl_status(self) -> dict[str, str]:
        """STATE_DB's status of each ACL table (`name`) and rule (`table|name`)."""

    async def read_table(self, database: str, table: str) -> Table:
        """A table of a database such as STATE_DB, which is empty if it is absent."""

    async def read_entry(self, database: str, *path: str) -> Entry:
        """One hash, which is empty if it is absent. Some tables are a hash with no key."""

    async def read_keys(self, database: str, table: str, kinds: Sequence[Sequence[str]]) -> Table:
        """Those of many keys that exist. They come in kinds, of which a switch may lack any."""

    async def read_bgp_summary(self, *, all_vrfs: bool = False) -> dict[str, bool]:
        """Whether each session is Established, by peer, as far as FRR can be asked."""

    async def read_version(self) -> str:
        """The image's `build_version`, or nothing where the switch does not tell."""

    async def write(self, ops: Sequence[Op]) -> None:
        """After an error, any part of it may have been applied."""

    async def close(self) -> None: ...
