"""An SSH client for one ASIC of a line card. Its commands run on the card's host."""

from railwright.api.switch import Management
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh import SshClient


class AsicShell(SshClient):
    def __init__(self, management: Management, credentials: Credentials, namespace: str) -> None:
        super().__init__(management, credentials)
        self._namespace = namespace

    def _clear_command(self, ip: str) -> tuple[str, ...]:
        """Uses `ip neigh`, because on 202505 `sonic-clear` takes no namespace."""
        return "ip", "-n", self._namespace, "neigh", "flush", "to", ip
