"""A switch's shell over SSH."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from railwright.api.switch import Management
from railwright.sonic.credentials import Credentials
from railwright.sonic.programs import Output
from railwright.sonic.shell import READ_SECONDS, SET_SECONDS, ShellClient
from railwright.sonic.ssh_jobs import Job, ending_of
from railwright.sonic.ssh_keys import host_name
from railwright.sonic.ssh_reasons import last_words
from railwright.sonic.ssh_session import FAILURES, Session
from railwright.sonic.switch import SwitchError, require_term

MODELS = "/usr/local/yang-models"

_T = TypeVar("_T")
_GLANCE_SECONDS = 0.5
_MODEL_NAME = re.compile(r"\w[\w.@-]*\.yang", re.ASCII)
_NEEDS_SUDO = "add the account to the switch's sudo group"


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
        """By file name, which is safe to write into a folder."""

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
            raise SwitchError(f"{self._where} refuses sudo without a password; {_NEEDS_SUDO}")

    async def clear_neighbour(self, ip: str) -> None:
        """No Set can: neighbours are the kernel's, and not in CONFIG_DB."""
        command = ("sudo", "-n", "sonic-clear", "ndp" if ":" in ip else "arp", ip)
        output = await self._call(lambda ssh: ssh.run(*command), self._read_seconds, writes=True)
        if output.status:
            raise SwitchError(f"sonic-clear failed on {self._where}: {last_words(output.text)}")

    async def echo(self) -> None:
        """The least that a shell can be asked."""
        await self._run("true")

    async def until_disconnected(self) -> None:
        """Also if a later call has logged in again."""
        session = self._session
        while session and session.is_open:
            await asyncio.sleep(_GLANCE_SECONDS)

    async def close(self) -> None:
        self._closings += 1
        if self._session:
            self._session.close()

    async def _start(self, job: Job, files: Mapping[str, str]) -> Output:
        await self._call(lambda session: session.upload(job.folder, files), self._read_seconds)
        output = await self._call(
            lambda session: session.run(*job.command), self._set_seconds, writes=True
        )
        never_ran = ending_of(output.text) is None and output.status == 1
        if never_ran and re.search("^sudo: |sudoers", output.text, re.M):
            await self._run("rm", "-rf", job.folder)
            raise SwitchError(f"{self._where} refuses sudo without a password; {_NEEDS_SUDO}")
        return output

    async def _run(self, *command: str) -> Output:
        return await self._call(lambda session: session.run(*command), self._read_seconds)

    async def _call(
        self, work: Callable[[Session], _T], seconds: float, *, writes: bool = False
    ) -> _T:
        closings = self._closings
        async with self._turn:
            # Or each waiting call would log in again, to time out in turn or to be left open.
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
        """A thread cannot be cancelled, but closing its connection ends its wait."""
        try:
            async with asyncio.timeout(seconds):
                return await asyncio.wrap_future(session.thread.submit(work, session))
        except BaseException as error:
            await self.close()
            if isinstance(error, TimeoutError):
                problem = f"{self._where} did not answer in time over SSH"
            elif isinstance(error, FAILURES):
                cause = last_words(str(error) or "it hung up")
                problem = f"SSH to {self._where} failed ({cause}); check its SFTP service and /tmp"
                if isinstance(error, EOFError | ConnectionError):
                    problem = f"{self._where} closed the SSH connection"
            else:
                raise
            raise SwitchError(problem, may_land=writes) from None
