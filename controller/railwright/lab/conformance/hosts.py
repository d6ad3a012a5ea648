"""The hosts on two ports of a switch, which send real or modelled packets through it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from ipaddress import ip_network
from typing import NamedTuple, Protocol

from railwright.common.errors import UserError
from railwright.lab.twin import TwinSwitch
from railwright.sonic.programs import run_program
from railwright.sonic.ssh_reasons import last_line

_SECONDS = 30.0


class HostError(UserError):
    pass


class Endpoint(NamedTuple):
    """A host's temporary address, in a /29 of the /24 that the test uses."""

    port: str
    ip: str
    gateway: str


class Hosts(Protocol):
    async def attach(self, own: Endpoint) -> None: ...

    async def route(self, own: Endpoint, peer: Endpoint) -> None: ...

    async def detach(self, own: Endpoint) -> None: ...

    async def reaches(self, source: Endpoint, target: Endpoint) -> bool:
        """Whether any of a few packets reaches the target and is answered."""


class TwinHosts:
    def __init__(self, switch: TwinSwitch) -> None:
        self._switch = switch

    async def attach(self, own: Endpoint) -> None:
        self._switch.hear(own.port, own.ip)

    async def route(self, own: Endpoint, peer: Endpoint) -> None:
        pass

    async def detach(self, own: Endpoint) -> None:
        self._switch.forget(own.ip)

    async def reaches(self, source: Endpoint, target: Endpoint) -> bool:
        switch, ways = self._switch, ((source, target), (target, source))
        return all(switch.hear(end.port, end.ip) for end in (source, target)) and all(
            switch.send(a.port, b.ip)
            and any(hop.interface == b.port for hop in switch.asic.next_hops(a.port, b.ip))
            for a, b in ways
        )


class LinuxHost(NamedTuple):
    name: str
    """A container's name, or an `ssh` destination."""
    interface: str
    over_ssh: bool = False

    def command(self, *words: str) -> Sequence[str]:
        if self.over_ssh:
            return ("ssh", "-o", "BatchMode=yes", "--", self.name, f"sudo -n {shlex.join(words)}")
        return ("docker", "exec", self.name, *words)


class LinuxHosts:
    def __init__(self, by_port: Mapping[str, LinuxHost]) -> None:
        self._by_port = by_port

    async def attach(self, own: Endpoint) -> None:
        await self._ip(own, "address", "add", f"{own.ip}/29")

    async def route(self, own: Endpoint, peer: Endpoint) -> None:
        network = str(ip_network(f"{peer.ip}/29", strict=False))
        await self._ip(own, "route", "replace", network, "via", own.gateway, "src", own.ip)

    async def detach(self, own: Endpoint) -> None:
        """Removes the address, and with it the routes that use it as their source."""
        await self._ip(own, "address", "del", f"{own.ip}/29")

    async def reaches(self, source: Endpoint, target: Endpoint) -> bool:
        host = self._by_port[source.port]
        ping = ("ping", "-c", "3", "-i", "0.2", "-W", "1", "-I", source.ip, target.ip)
        output = await run_program(host.command(*ping), _SECONDS)
        # Read the summary, since a docker failure has the same exit status as a silent target.
        summary = re.search(r"transmitted, (\d+) (packets )?received", output.text)
        if not summary:
            raise HostError(f"ping did not run on {host.name}: {last_line(output.text)}")
        return int(summary[1]) > 0

    async def _ip(self, endpoint: Endpoint, *words: str) -> None:
        host = self._by_port[endpoint.port]
        output = await run_program(host.command("ip", *words, "dev", host.interface), _SECONDS)
        if output.status:
            command = f"ip {' '.join(words)} dev {host.interface}"
            raise HostError(f"`{command}` failed on {host.name}: {last_line(output.text)}")
