"""An SSH client for one ASIC of a line card. Its commands run on the card's host."""

from railwright.api.switch import Management
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh import SshClient
from railwright.sonic.ssh_reasons import last_line
from railwright.sonic.switch import SwitchError


class AsicShell(SshClient):
    def __init__(self, management: Management, credentials: Credentials, namespace: str) -> None:
        super().__init__(management, credentials)
        self._namespace = namespace

    async def clear_neighbour(self, ip: str) -> None:
        """Uses `ip neigh`, because on 202505 `sonic-clear` takes no namespace."""
        flush = ("ip", "-n", self._namespace, "neigh", "flush", "to", ip)
        output = await self._run("sudo", "-n", *flush)
        if output.status:
            raise SwitchError(f"ip neigh failed on {self._where}: {last_line(output.text)}")
