"""An SSH server for each simulated switch, on its own loopback port."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import asyncssh

from railwright.lab.twin.gnmi.power import Power
from railwright.lab.twin.gnmi.server import LOOPBACK, TwinServer
from railwright.lab.twin.ssh.machine import Machine, Process
from railwright.lab.twin.ssh.sftp import MemorySftp
from railwright.lab.twin.ssh.shell import Shell


@dataclass(frozen=True)
class Login:
    """The switch's one account. Either the password or the key is enough to log in."""

    username: str = "admin"
    password: str | None = field(default=None, repr=False)
    public_key: bytes | None = None


class SshServer:
    """Serves a `TwinServer`'s switches over SSH, with its faults, as an async context manager."""

    def __init__(
        self,
        twins: TwinServer,
        login: Login,
        *,
        yang_models: Path | None = None,
        first_port: int | None = None,
    ) -> None:
        files = yang_models.iterdir() if yang_models else ()
        models = {path.name: path.read_bytes() for path in files if path.is_file()}
        cards = dict.fromkeys(twins.cards.values())
        machines = {card: Machine(card.host.switch, twins.faults, models) for card in cards}
        for card, machine in machines.items():
            machine.asics = {n: h.switch for n, h in card.namespaces.items() if h is not card.host}
            card.power.on_shutdown.append(partial(self._hang_up_on, machine))
        self._power = {machine: card.power for card, machine in machines.items()}
        self.machines = {name: machines[card] for name, card in twins.cards.items()}
        """A line card's ASICs share their host's shell, which has none of their tables."""
        self.ports: dict[str, int] = {}
        self._keys = {m: asyncssh.generate_private_key("ssh-ed25519") for m in machines.values()}
        self._login = login
        self._first_port = first_port
        self._listeners: list[asyncssh.SSHAcceptor] = []
        self._connections: dict[asyncssh.SSHServerConnection, _Authenticator] = {}

    @property
    def known_hosts(self) -> bytes:
        return b"".join(
            f"[{LOOPBACK}]:{port} ".encode() + self._keys[self.machines[name]].export_public_key()
            for name, port in self.ports.items()
        )

    async def __aenter__(self) -> Self:
        try:
            first = self._first_port
            ports = {
                machine: await self._listen(machine, first + offset if first else 0)
                for offset, machine in enumerate(self._keys)
            }
            self.ports |= {name: ports[machine] for name, machine in self.machines.items()}
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for listener in self._listeners:
            listener.close()
        self.hang_up()
        tasks = [task for machine in self.machines.values() for task in machine.tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if crashes := [crash for machine in self.machines.values() for crash in machine.crashes]:
            raise crashes[0]

    def hang_up(self) -> None:
        """Aborts every connection, which also ends the commands running in its terminal."""
        for connection in list(self._connections):
            connection.abort()

    def _hang_up_on(self, machine: Machine) -> None:
        for connection, authenticator in list(self._connections.items()):
            if authenticator.machine is machine:
                connection.abort()

    async def settle(self) -> None:
        """Waits for every command to end. Release any held patch first."""
        while tasks := [task for machine in self.machines.values() for task in machine.tasks]:
            await asyncio.wait(tasks)

    async def _listen(self, machine: Machine, port: int) -> int:
        power = self._power[machine]
        try:
            listener = await asyncssh.listen(
                LOOPBACK,
                port,
                config=None,
                gss_host=None,
                x509_trusted_certs=None,
                agent_forwarding=False,
                kbdint_auth=False,
                server_host_keys=[self._keys[machine]],
                server_factory=partial(
                    _Authenticator, machine, power, self._login, self._connections
                ),
                process_factory=partial(_serve_session, machine, power),
                sftp_factory=partial(MemorySftp, machine=machine),
            )
        except (OSError, OverflowError) as error:
            raise OSError(f"{machine.switch.name} cannot listen on {LOOPBACK}:{port}") from error
        self._listeners.append(listener)
        return listener.get_port()


class _Authenticator(asyncssh.SSHServer):
    def __init__(
        self,
        machine: Machine,
        power: Power,
        login: Login,
        connections: dict[asyncssh.SSHServerConnection, "_Authenticator"],
    ) -> None:
        self.machine, self._power = machine, power
        self._login, self._connections = login, connections

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn
        self._connections[conn] = self
        faults, switch = self.machine.faults, self.machine.switch
        is_unreachable = faults.unreachable or self._power.is_off
        if is_unreachable or not switch.control_plane.accepts(faults.client_address, 22):
            conn.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.pop(self._connection, None)

    def password_auth_supported(self) -> bool:
        return True

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_password(self, username: str, password: str) -> bool:
        self.machine.logins.append("password")
        return (username, password) == (self._login.username, self._login.password)

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        self.machine.logins.append("publickey")
        known = self._login.public_key and asyncssh.import_public_key(self._login.public_key)
        return (username, key) == (self._login.username, known)


async def _serve_session(
    machine: Machine, power: Power, terminal: asyncssh.SSHServerProcess[str]
) -> None:
    shell, cuts = Shell(machine), power.cuts

    def is_cut_off() -> bool:
        return power.cuts != cuts

    process = Process(_writer(terminal.stdout, is_cut_off), _writer(terminal.stderr, is_cut_off))
    hung_up = asyncio.ensure_future(terminal.channel.wait_closed())

    async def run(line: str) -> None:
        if power.is_off:
            await asyncio.wait([hung_up])
        elif is_cut_off():
            terminal.channel.get_connection().abort()
        elif not machine.faults.unreachable:
            work = machine.spawn(shell.run(line, process))
            await asyncio.wait([work, hung_up], return_when=asyncio.FIRST_COMPLETED)
            work.cancel()
        if machine.faults.unreachable:
            terminal.channel.get_connection().abort()

    if terminal.command:
        await run(terminal.command)
    else:
        # A terminal merges stdout and stderr.
        process = Process(process.out, process.out)
        prompt = f"{terminal.get_extra_info('username')}@{machine.switch.name}:~$ "
        while not shell.exited:
            process.out(prompt)
            try:
                line = await terminal.stdin.readline()
            except (asyncssh.BreakReceived, asyncssh.SignalReceived, asyncssh.TerminalSizeChanged):
                continue
            except (asyncssh.Error, OSError):
                break
            if not line:
                break
            await run(line)
    terminal.exit(shell.status)
    await hung_up


def _writer(stream: asyncssh.SSHWriter[str], is_lost: Callable[[], bool]) -> Callable[[str], None]:
    def write(text: str) -> None:
        with suppress(BrokenPipeError):
            if not is_lost():
                stream.write(text)

    return write
