"""What the rollout needs from any way of reaching a switch."""

from collections.abc import Sequence
from typing import Protocol

from railwright.api.faults import UserError
from railwright.configdb.config import Config
from railwright.configdb.patch import Op


class SwitchError(UserError):
    def __init__(self, message: str, *, may_land: bool = False) -> None:
        super().__init__(message)
        self.may_land = may_land
        """Whether the Set may be running still, or may yet start."""


class SwitchClient(Protocol):
    """Each call has a deadline, and fails with a SwitchError."""

    async def read_config(self) -> Config: ...

    async def read_acl_status(self) -> dict[str, str]:
        """STATE_DB's status of each ACL table (`name`) and rule (`table|name`)."""

    async def write(self, ops: Sequence[Op]) -> None:
        """After an error, any part of it may have been applied."""

    async def close(self) -> None: ...
