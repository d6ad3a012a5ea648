"""What SSH can do for one ASIC of a line card. The shell is the card's host's."""

from railwright.api.switch import Management
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh import SshClient
from railwright.sonic.ssh_reasons import last_words
from railwright.sonic.switch import SwitchError


class AsicShell(SshClient):
    def __init__(self, management: Management, credentials: Credentials, namespace: str) -> None:
        super().__init__(management, credentials)
        self._namespace = namespace

    async def clear_neighbour(self, ip: str) -> None:
        """On 202505, `sonic-clear` knows no namespace."""
        output = await self._run(
            "sudo", "-n", "ip", "-n", self._namespace, "neigh", "flush", "to", ip
        )
        if output.status:
            raise SwitchError(f"ip neigh failed on {self._where}: {last_words(output.text)}")
