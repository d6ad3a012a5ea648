"""Serves many simulated switches from one process, each on its own loopback port."""

import asyncio
import socket
from collections.abc import Iterable, Mapping
from typing import Self

from grpc import aio
from pygnmi.spec.v080.gnmi_pb2_grpc import add_gNMIServicer_to_server

from railwright.lab.twin.config import Config
from railwright.lab.twin.gnmi.card import Card
from railwright.lab.twin.gnmi.faults import Faults
from railwright.lab.twin.gnmi.host import Host
from railwright.lab.twin.gnmi.security import Security
from railwright.lab.twin.gnmi.service import Service
from railwright.lab.twin.gnmi.subscriptions import Subscriptions
from railwright.lab.twin.gnmi.virtual import HOST
from railwright.lab.twin.gnmi.wire import MESSAGE_LIMIT
from railwright.lab.twin.routes import AddressIndex
from railwright.lab.twin.switch import TwinSwitch

LOOPBACK = "127.0.0.1"
_TLS_IDLE_MILLISECONDS = 5000


class TwinServer:
    """Serves the switches over gNMI, as an async context manager.

    With `delays`, a Set takes as long as on SONiC, multiplied by `time_scale`. Ports count up from
    `first_port`, or else the system picks them. `cards` maps a line card's host name to its ASICs'
    switch names by namespace. A card's ASICs share a port with a host that has its own CONFIG_DB.
    """

    def __init__(
        self,
        switches: Iterable[TwinSwitch],
        *,
        security: Security | None = None,
        delays: bool = False,
        time_scale: float = 1.0,
        first_port: int | None = None,
        cards: Mapping[str, Mapping[str, str]] | None = None,
    ) -> None:
        self.switches: dict[str, TwinSwitch] = {}
        for switch in switches:
            if switch.name in self.switches:
                raise ValueError(f"two switches are named {switch.name}")
            self.switches[switch.name] = switch
        AddressIndex(self.switches.values())
        self.faults: dict[str, Faults] = {}
        self._scale = time_scale if delays else 0.0
        self.cards: dict[str, Card] = {}
        """The device that serves each switch."""
        for hostname, names in (cards or {}).items():
            asics = {namespace: self.switches[name] for namespace, name in names.items()}
            version = next(iter(asics.values())).version
            identity: Config = {"DEVICE_METADATA": {HOST: {"hostname": hostname}}}
            host = TwinSwitch(f"{hostname} (host)", identity, version)
            self.cards |= dict.fromkeys(names.values(), self._card({HOST: host, **asics}))
        self.cards = {
            n: self.cards.get(n) or self._card({HOST: s}) for n, s in self.switches.items()
        }
        self._distinct = [*dict.fromkeys(self.cards.values())]
        self._subscriptions = {card: Subscriptions(card) for card in self._distinct}
        self._hosts = [host for card in self._distinct for host in card.namespaces.values()]
        self.ports: dict[str, int] = {}
        self._security = security
        self._first_port = first_port
        self._servers: dict[Card, aio.Server] = {}
        self._kept_ports: dict[Card, socket.socket] = {}

    def _card(self, namespaces: Mapping[str, TwinSwitch]) -> Card:
        self.faults |= {switch.name: Faults() for switch in namespaces.values()}
        turn = asyncio.Lock()
        return Card({n: Host(s, self.faults, self._scale, turn) for n, s in namespaces.items()})

    async def __aenter__(self) -> Self:
        try:
            ports = {
                card: await self._listen(card, self._first_port + offset if self._first_port else 0)
                for offset, card in enumerate(self._distinct)
            }
            self.ports |= {name: ports[card] for name, card in self.cards.items()}
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(server.stop(grace=None) for server in self._servers.values()))
        await asyncio.gather(*(host.stop() for host in self._hosts))
        self._servers.clear()
        for kept in self._kept_ports.values():
            kept.close()
        if crashes := [crash for host in self._hosts for crash in host.crashes]:
            raise crashes[0]

    def address(self, name: str) -> str:
        return f"{LOOPBACK}:{self.ports[name]}"

    def subscriptions(self, name: str) -> Subscriptions:
        return self._subscriptions[self.cards[name]]

    def break_streams(self, name: str) -> None:
        """Ends the switch's subscriptions as a lost connection would. Counters keep running."""
        self.subscriptions(name).break_all()

    async def shut_down(self, name: str, *, power_cut: bool = False) -> None:
        """Closes the switch's connections and refuses new ones. A power cut only silences them."""
        card = self.cards[name]
        card.power.is_off = True
        card.power.cuts += power_cut
        for host in card.namespaces.values():
            host.switch.halt()
        if power_cut:
            return
        for hang_up in card.power.on_shutdown:
            hang_up()
        await self._servers.pop(card).stop(grace=None)
        # Keep the port bound, so that the system does not give it to another process.
        kept = self._kept_ports[card] = socket.socket()
        kept.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        kept.bind((LOOPBACK, self.ports[name]))

    async def boot(self, name: str, config: Config | None = None) -> None:
        """Starts a switch that was shut down, from `config` or else its saved configuration."""
        card = self.cards[name]
        if config is not None:
            self.switches[name].saved = config
        for host in card.namespaces.values():
            host.boot()
        card.power.is_off = False
        if kept := self._kept_ports.pop(card, None):
            kept.close()
            await self._listen(card, self.ports[name])

    async def reboot(
        self, name: str, config: Config | None = None, *, away: float = 0, power_cut: bool = False
    ) -> None:
        """Shuts the switch down, and boots it `away` seconds later."""
        await self.shut_down(name, power_cut=power_cut)
        await asyncio.sleep(away)
        await self.boot(name, config)

    async def settle(self) -> None:
        """Waits for every Set to end, including those that timed out. Release any hold first."""
        await asyncio.gather(*(host.settle() for host in self._hosts))

    async def _listen(self, card: Card, port: int) -> int:
        host = card.host
        tls = self._security.at_start(host.switch) if self._security else None
        server = aio.server(options=self._options(host.switch, has_tls=tls is not None))
        add_gNMIServicer_to_server(Service(card, self._subscriptions[card], tls), server)
        address = f"{LOOPBACK}:{port}"
        if port > 65535:  # gRPC would wrap around to the privileged ports.
            raise OSError(f"{host.switch.name} cannot listen on {address}")
        try:
            if tls:
                port = server.add_secure_port(address, tls.credentials())
            else:
                port = server.add_insecure_port(address)
        except RuntimeError as error:
            raise OSError(f"{host.switch.name} cannot listen on {address}") from error
        await server.start()
        self._servers[card] = server
        return port

    def _options(self, switch: TwinSwitch, *, has_tls: bool) -> list[tuple[str, int]]:
        # With SO_REUSEPORT, gRPC would share a port with another server, and split the calls.
        options = {"grpc.so_reuseport": 0, "grpc.max_receive_message_length": MESSAGE_LIMIT}
        if switch.release.limits_responses:
            options["grpc.max_send_message_length"] = MESSAGE_LIMIT
        if has_tls:
            options["grpc.max_connection_idle_ms"] = _TLS_IDLE_MILLISECONDS
        return list(options.items())
