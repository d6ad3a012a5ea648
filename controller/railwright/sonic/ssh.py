"""CONFIG_DB over SSH, by SONiC's own commands."""

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from railwright.api.switch import Management
from railwright.configdb.config import Config, Entry, Table, loads
from railwright.configdb.patch import Op
from railwright.sonic.credentials import Credentials
from railwright.sonic.ssh_jobs import LOCK, Ending, Job, ending_of, load_job, patch_job
from railwright.sonic.ssh_keys import host_name
from railwright.sonic.ssh_reasons import last_words, updater_reason
from railwright.sonic.ssh_session import FAILURES, Output, Session
from railwright.sonic.switch import SwitchError

READ_SECONDS = 30.0
SET_SECONDS = 800.0
MODELS = "/usr/local/yang-models"

_T = TypeVar("_T")
_MODEL_NAME = re.compile(r"\w[\w.@-]*\.yang", re.ASCII)
_NEEDS_SUDO = "add the account to the switch's sudo group"


class SshClient:
    def __init__(
        self,
        management: Management,
        credentials: Credentials,
        *,
        read_seconds: float = READ_SECONDS,
        set_seconds: float = SET_SECONDS,
    ) -> None:
        self.management = management
        self.credentials = credentials
        self._where = host_name(management)
        self._read_seconds = read_seconds
        self._set_seconds = set_seconds
        self._session: Session | None = None
        self._turn = asyncio.Lock()
        self._closings = 0

    async def read_config(self) -> Config:
        text = await self._read("sonic-cfggen", "-d", "--print-data")
        try:
            return loads(_json_in(text).encode())
        except ValueError as error:
            raise SwitchError(f"its CONFIG_DB is not readable: {error}") from None

    async def read_acl_status(self) -> dict[str, str]:
        hashes = await self._dump("STATE_DB", "ACL_*_TABLE|*")
        found = _rows(hashes, "ACL_TABLE_TABLE|") | _rows(hashes, "ACL_RULE_TABLE|")
        return {name: str(entry.get("status")) for name, entry in found.items()}

    async def read_table(self, database: str, table: str) -> Table:
        prefix = table + _separator(database)
        return _rows(await self._dump(database, f"{_pattern(prefix)}*"), prefix)

    async def read_entry(self, database: str, *path: str) -> Entry:
        name = _separator(database).join(path)
        return (await self._dump(database, _pattern(name))).get(name, {})

    async def read_version(self) -> str:
        output = await self._run("cat", "/etc/sonic/sonic_version.yml")
        found = re.search(r"^build_version: *['\"]?([^'\"\s]+)", output.text, re.MULTILINE)
        return found[1] if found else ""

    async def read_yang_models(self) -> dict[str, bytes]:
        """By file name, which is safe to write into a folder."""

        def download(session: Session) -> dict[str, bytes]:
            try:
                return session.download(MODELS, _MODEL_NAME)
            except (FileNotFoundError, PermissionError) as error:
                remedy = "check that the image has the models and the account may read them"
                raise SwitchError(f"cannot read {MODELS} ({error.strerror}); {remedy}") from None

        return await self._call(download, 4 * self._read_seconds)

    async def check_sudo(self) -> None:
        """Raises unless the account could write."""
        if (await self._run("sudo", "-n", "true")).status:
            raise SwitchError(f"{self._where} refuses sudo without a password; {_NEEDS_SUDO}")

    async def clear_neighbour(self, ip: str) -> None:
        """No Set can: neighbours are the kernel's, and not in CONFIG_DB."""
        output = await self._run("sudo", "-n", "sonic-clear", "ndp" if ":" in ip else "arp", ip)
        if output.status:
            raise SwitchError(f"sonic-clear failed on {self._where}: {last_words(output.text)}")

    async def write(self, ops: Sequence[Op]) -> None:
        """Patch mode: through the updater, then saved."""
        await self._carry_out(patch_job(ops), ops)

    async def load(self, ops: Sequence[Op]) -> None:
        """Direct load: past the updater and all its checks, then saved.

        An entry that is replaced whole, as the token is, must exist once the lock is held.
        """
        await self._carry_out(load_job(await self.read_config(), ops), ops)

    async def close(self) -> None:
        self._closings += 1
        if self._session:
            self._session.close()

    async def _carry_out(self, job: Job, ops: Sequence[Op]) -> None:
        # Half the time at most goes on waiting for the lock, so that a busy switch can say so.
        files = job.files(self._set_seconds / 2)
        if "\0" in files["steps"]:
            raise SwitchError("a key or field name holds a NUL character; remove it")
        await self._call(lambda session: session.upload(job.folder, files), self._read_seconds)
        output = await self._call(
            lambda session: session.run(*job.command), self._set_seconds, writes=True
        )
        match ending_of(output.text):
            case Ending.DONE:
                return
            case Ending.REFUSED:
                problem = f"failed to apply the patch: {updater_reason(output.text, ops)}"
            case Ending.HALF_LOADED:
                problem = f"stopped partway through the load: {last_words(output.text, ops)}"
            case Ending.UNSAVED:
                problem = f"took the change but failed to save it: {last_words(output.text, ops)}"
            case Ending.STALE:
                problem = "no longer has the change's token, so nothing was loaded; plan again"
            case Ending.BUSY:
                problem = f"is still busy with an earlier write, which holds {LOCK}; let it end"
            case None if output.status == 1 and re.search("^sudo: |sudoers", output.text, re.M):
                await self._run("rm", "-rf", job.folder)
                problem = f"refuses sudo without a password; {_NEEDS_SUDO}"
            case _:
                # Whatever killed the script may have spared the updater.
                problem = f"cut the write short: {last_words(output.text, ops)}"
                raise SwitchError(f"{self._where} {problem}", may_land=True)
        raise SwitchError(f"{self._where} {problem}")

    async def _dump(self, database: str, pattern: str) -> Table:
        text = await self._read("sonic-db-dump", "-n", database, "-y", "-k", pattern)
        try:
            keys = json.loads(_json_in(text)).items()
            return {name: dict(key["value"]) for name, key in keys if key["type"] == "hash"}
        except (ValueError, LookupError, TypeError):
            raise SwitchError(f"its {database} is not readable as JSON") from None

    async def _read(self, *command: str) -> str:
        output = await self._run(*command)
        if output.status:
            problem = f"{command[0]} failed on {self._where} with status {output.status}"
            remedy = "check that it is a SONiC switch and has finished starting"
            raise SwitchError(f"{problem} ({last_words(output.text)}); {remedy}")
        return output.text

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


def _separator(database: str) -> str:
    return "|" if database in ("CONFIG_DB", "STATE_DB") else ":"


def _pattern(name: str) -> str:
    """A glob that matches the name, and perhaps others, with nothing unusual to type."""
    return re.sub(r"[^\w|:./-]+", "*", name, flags=re.ASCII)


def _rows(hashes: Table, prefix: str) -> Table:
    return {name.removeprefix(prefix): e for name, e in hashes.items() if name.startswith(prefix)}


def _json_in(text: str) -> str:
    """A terminal mixes in any warnings that were printed before or after."""
    found = re.search(r"^\{.*\}", text, re.MULTILINE | re.DOTALL)
    return found[0] if found else ""
