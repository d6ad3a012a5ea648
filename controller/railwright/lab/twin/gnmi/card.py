"""The device behind one gNMI address: a switch, or a line card's host and ASICs."""

import asyncio
from collections.abc import Mapping

from grpc import StatusCode

from railwright.lab.twin.config import Config, integer, lookup
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.gnmi.counter_reads import CounterReader
from railwright.lab.twin.gnmi.host import Host
from railwright.lab.twin.gnmi.power import Power
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.gnmi.virtual import HOST
from railwright.lab.twin.request import SetOps

_DEFAULT_PORT = 8080
_CHECKPOINT_GONE = "open /etc/sonic/config.cp.json: no such file or directory"


class Card:
    """A device whose namespaces share one checkpoint and one host service (one Set at a time)."""

    def __init__(self, namespaces: Mapping[str, Host]) -> None:
        self.namespaces = namespaces
        self.host = namespaces[HOST]
        self.counters = CounterReader({name: host.switch for name, host in namespaces.items()})
        self.power = Power()
        self.overlaps = 0
        """Counts Sets that arrived while a Set to another namespace was still running."""
        self._calls: dict[asyncio.Event, Host] = {}
        self._established: set[str] = set()

    def at(self, instance: str) -> Host:
        """Returns a native path's namespace. A switch with one ASIC ignores the instance."""
        if len(self.namespaces) == 1 or not instance:
            return self.host
        if instance not in self.namespaces:
            raise Rejected(StatusCode.UNIMPLEMENTED, f"Invalid target: ns {instance}, container ")
        return self.namespaces[instance]

    def behind(self, target: str) -> Host:
        """Returns a legacy target's namespace. The legacy reader's every error is NOT_FOUND."""
        database, _, instance = target.partition("/")
        if instance and len(self.namespaces) > 1 and instance not in self.namespaces:
            raise Rejected(StatusCode.NOT_FOUND, f"Invalid target dbNameSpace {instance}")
        host = self.at(instance)
        if database in host.faults.failing_databases:
            message = f"redis Keys op failed for {target}, got err connect: connection refused"
            raise Rejected(StatusCode.NOT_FOUND, message)
        return host

    def check_reachable(self) -> None:
        for host in self.namespaces.values():
            if host.faults.unreachable:
                raise Rejected(StatusCode.UNAVAILABLE, f"{host.switch.name} is unreachable")

    def admit(self, peer: str) -> None:
        """Checks a client against the control-plane ACLs, which apply only to new connections."""
        if peer not in self._established:
            switch = self.host.switch
            port = integer(lookup(switch.config, "GNMI", "gnmi"), "port", _DEFAULT_PORT)
            if not switch.control_plane.accepts(self.host.faults.client_address, port):
                raise Rejected(StatusCode.UNAVAILABLE, "failed to connect to all addresses")
            self._established.add(peer)

    def checkpoints(self, host: Host) -> list[Config | dict[str, Config]]:
        """Returns any checkpoint that a Get reads. On a line card, SONiC's has all namespaces."""
        switches = {name: each.switch for name, each in self.namespaces.items()}
        if not any(switch.has_checkpoint for switch in switches.values()):
            return []
        if len(switches) == 1:
            return [host.switch.read_config()]
        return [{name: switch.read_config() for name, switch in switches.items()}]

    async def serve(self, host: Host, ops: SetOps) -> None:
        """Runs a Set. Sets to two namespaces race for the checkpoint: here the later loses."""
        others = [each for each in self.namespaces.values() if each is not host]
        self.overlaps += any(other.is_busy for other in others)
        if earlier := [ended for ended, other in self._calls.items() if other is not host]:
            await earlier[0].wait()
            raise SetError(Cause.BAD_REQUEST, _CHECKPOINT_GONE)
        ended = asyncio.Event()
        self._calls[ended] = host
        try:
            await host.serve(ops)
        finally:
            del self._calls[ended]
            ended.set()
