"""A client that runs SONiC's commands over SSH."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from railwright.api.switch import Management
from railwright.sonic.credentials import Credentials
from railwright.sonic.programs import Output
from railwright.sonic.shell import ShellClient
from railwright.sonic.ssh_jobs import WriteJob, exit_status_of
from railwright.sonic.ssh_keys import host_name
from railwright.sonic.ssh_reasons import last_line
from railwright.sonic.ssh_session import FAILURES, Session
from railwright.sonic.switch import READ_SECONDS, SET_SECONDS, SwitchError, require_term

MODELS = "/usr/local/yang-models"

_T = TypeVar("_T")
_POLL_SECONDS = 0.5
_MODEL_NAME = re.compile(r"\w[\w.@-]*\.yang", re.ASCII)
_NEEDS_SUDO = "refuses sudo without a password; add the account to the switch's sudo group"


class SshClient(ShellClient):
    # Plain vtysh needs the group docker. sudoers allows this read-only form to every account.
    _vtysh = ("sudo", "-n", "rvtysh")

    def __init__(
        self,
        management: Management,
        credentials: Credentials,
        *,
        read_seconds: float = READ_SECONDS,
        set_seconds: float = SET_SECONDS,
    ) -> None:
        super().__init__(host_name(management), read_seconds, set_seconds)
        self.management = management
        self.credentials = credentials
        self._session: Session | None = None
        self._turn = asyncio.Lock()
        self._closings = 0

    async def read_yang_models(self) -> dict[str, bytes]:
        """Downloads the switch's YANG models, by file name. The names are safe to use as paths."""

        def download(session: Session) -> dict[str, bytes]:
            try:
                return session.download(MODELS, _MODEL_NAME)
            except (FileNotFoundError, PermissionError) as error:
                hint = "check that the image has the models and the account may read them"
                raise SwitchError(f"cannot read {MODELS} ({error.strerror}); {hint}") from None

        return await self._call(download, 4 * self._read_seconds)

    async def check_sudo(self) -> None:
        """Raises unless the account could write."""
        if (await self._run("sudo", "-n", "true")).status:
            raise SwitchError(f"{self._where} {_NEEDS_SUDO}")

    async def clear_neighbour(self, ip: str) -> None:
        """Clears an ARP/ND entry. No Set can, since the entry is in the kernel."""
        command = ("sudo", "-n", *self._clear_command(ip))
        output = await self._call(lambda ssh: ssh.run(*command), self._read_seconds, writes=True)
        if output.status:
            raise SwitchError(f"{command[2]} failed on {self._where}: {last_line(output.text)}")

    def _clear_command(self, ip: str) -> tuple[str, ...]:
        return "sonic-clear", "ndp" if ":" in ip else "arp", ip

    async def echo(self) -> None:
        """Runs the cheapest possible command."""
        await self._run("true")

    async def until_disconnected(self) -> None:
        """Returns once the current session has closed, even if a later call has opened another."""
        session = self._session
        while session and session.is_open:
            await asyncio.sleep(_POLL_SECONDS)

    async def close(self) -> None:
        self._closings += 1
        if self._session:
            self._session.close()

    async def _start(self, job: WriteJob, files: Mapping[str, str]) -> Output:
        await self._call(lambda session: session.upload(job.folder, files), self._read_seconds)
        output = await self._call(lambda ssh: ssh.run(*job.command), self._set_seconds, writes=True)
        never_ran = exit_status_of(output.text) is None and output.status == 1
        if never_ran and re.search("^sudo: |sudoers", output.text, re.M):
            await self._run("rm", "-rf", job.folder)
            raise SwitchError(f"{self._where} {_NEEDS_SUDO}")
        return output

    async def _run(self, *command: str) -> Output:
        return await self._call(lambda session: session.run(*command), self._read_seconds)

    async def _call(
        self, work: Callable[[Session], _T], seconds: float, *, writes: bool = False
    ) -> _T:
        closings = self._closings
        async with self._turn:
            # Fail queued calls too. Each would otherwise log in again, and time out or leak.
            if closings != self._closings:
                raise SwitchError(f"the SSH connection to {self._where} was closed")
            session = self._session
            if not (session and session.is_open):
                if session:
                    session.close()
                session = self._session = Session(self.management, self.credentials)
                limit = self._read_seconds
                await self._within(session, lambda new: new.open(limit), limit, writes=False)
            if writes:
                require_term()
            return await self._within(session, work, seconds, writes=writes)

    async def _within(
        self, session: Session, work: Callable[[Session], _T], seconds: float, *, writes: bool
    ) -> _T:
        """Runs `work` with a deadline. A thread cannot be cancelled, so its socket is closed."""
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(session.thread.submit(work, session))
        except BaseException as error:
            await self.close()
            if isinstance(error, TimeoutError):
                problem = f"{self._where} did not answer in time over SSH"
            elif isinstance(error, FAILURES):
                cause = last_line(str(error) or "it hung up")
                problem = f"SSH to {self._where} failed ({cause}); check its SFTP service and /tmp"
                if isinstance(error, EOFError | ConnectionError):
                    problem = f"{self._where} closed the SSH connection"
            else:
                raise
            raise SwitchError(problem, may_land=writes) from None
