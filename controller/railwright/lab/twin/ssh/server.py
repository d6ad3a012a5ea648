"""An SSH server for each simulated switch, on its own loopback port."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import asyncssh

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
        machines = {card: Machine(card, models) for card in dict.fromkeys(twins.cards.values())}
        for machine in machines.values():
            machine.power.on_shutdown.append(partial(self._hang_up_on, machine))
        self.machines = {name: machines[card] for name, card in twins.cards.items()}
        """A line card's ASICs share their host's shell, which has none of their tables."""
        self.ports: dict[str, int] = {}
        self._keys = {m: asyncssh.generate_private_key("ssh-ed25519") for m in machines.values()}
        self._login = login
        self._first_port = first_port
        self._listeners: list[asyncssh.SSHAcceptor] = []
        self._connections: dict[asyncssh.SSHServerConnection, Machine] = {}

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
        for connection, its_machine in list(self._connections.items()):
            if its_machine is machine:
                connection.abort()

    async def settle(self) -> None:
        """Waits for every command to end. Release any held patch first."""
        while tasks := [task for machine in self.machines.values() for task in machine.tasks]:
            await asyncio.wait(tasks)

    async def _listen(self, machine: Machine, port: int) -> int:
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
                server_factory=partial(_Authenticator, machine, self._login, self._connections),
                process_factory=partial(_serve_session, machine),
                sftp_factory=partial(MemorySftp, machine=machine),
            )
        except (OSError, OverflowError) as error:
            raise OSError(f"{machine.switch.name} cannot listen on {LOOPBACK}:{port}") from error
        self._listeners.append(listener)
        return listener.get_port()


@dataclass(eq=False)
class _Authenticator(asyncssh.SSHServer):
    _machine: Machine
    _login: Login
    _connections: dict[asyncssh.SSHServerConnection, Machine]

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn
        self._connections[conn] = self._machine
        faults, switch = self._machine.faults, self._machine.switch
        is_unreachable = faults.unreachable or self._machine.power.is_off
        if is_unreachable or not switch.control_plane.accepts(faults.client_address, 22):
            conn.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.pop(self._connection, None)

    def password_auth_supported(self) -> bool:
        return True

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_password(self, username: str, password: str) -> bool:
        self._machine.logins.append("password")
        return (username, password) == (self._login.username, self._login.password)

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        self._machine.logins.append("publickey")
        known = self._login.public_key and asyncssh.import_public_key(self._login.public_key)
        return (username, key) == (self._login.username, known)


async def _serve_session(machine: Machine, terminal: asyncssh.SSHServerProcess[str]) -> None:
    shell, power = Shell(machine), machine.power
    cuts = power.cuts

    def write(stream: asyncssh.SSHWriter[str], text: str) -> None:
        with suppress(BrokenPipeError):
            if power.cuts == cuts:
                stream.write(text)

    process = Process(partial(write, terminal.stdout), partial(write, terminal.stderr))
    hung_up = asyncio.ensure_future(terminal.channel.wait_closed())

    async def run(line: str) -> None:
        if power.is_off:
            await asyncio.wait([hung_up])
        elif power.cuts != cuts:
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
