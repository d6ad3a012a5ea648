"""Reads and writes a switch with SONiC's own commands, however its shell is reached."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from railwright.configdb.config import Config, Entry, Table, loads
from railwright.configdb.patch import Op
from railwright.sonic import ssh_jobs
from railwright.sonic.bgp_summary import sessions_in
from railwright.sonic.programs import Output
from railwright.sonic.ssh_jobs import LOCK, ExitStatus, WriteJob, load_job, patch_job
from railwright.sonic.ssh_reasons import gcu_reason, last_line
from railwright.sonic.switch import READ_SECONDS, SET_SECONDS, SwitchError

_NO_BGPD = re.compile(r"^(bgpd|Error response from daemon: .*) is not running", re.MULTILINE)
"""The error from vtysh, or from Docker about the container that FRR runs in."""


class ShellClient(ABC):
    asks_frr = True
    _vtysh: tuple[str, ...] = ("vtysh",)
    _namespace = ""
    """On a line card, the namespace of the ASIC whose CONFIG_DB is read and loaded."""

    def __init__(
        self, where: str, read_seconds: float = READ_SECONDS, set_seconds: float = SET_SECONDS
    ) -> None:
        self._where = where
        self._read_seconds = read_seconds
        self._set_seconds = set_seconds

    @abstractmethod
    async def _run(self, *command: str) -> Output: ...

    @abstractmethod
    async def _start(self, job: WriteJob, files: Mapping[str, str]) -> Output:
        """Puts the files in the job's folder, and runs it as root."""

    async def read_config(self) -> Config:
        asic = ("-n", self._namespace) if self._namespace else ()
        text = await self._read("sonic-cfggen", *asic, "-d", "--print-data")
        try:
            return loads(_json_in(text).encode())
        except ValueError as error:
            raise SwitchError(f"its CONFIG_DB is not readable: {error}") from None

    async def confirms(self, tables: Config) -> bool:
        return False  # A command for each table would cost more than one for them all.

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

    async def read_keys(self, database: str, table: str, groups: Sequence[Sequence[str]]) -> Table:
        rows = await self.read_table(database, table)
        return {key: rows[key] for keys in groups for key in keys if key in rows}

    async def read_bgp_summary(self, *, all_vrfs: bool = False) -> dict[str, bool]:
        scope = "vrf all " if all_vrfs else ""
        output = await self._run(*self._vtysh, "-c", f"show bgp {scope}summary json")
        if _NO_BGPD.search(output.text):
            return {}
        return sessions_in(_json_in(self._text_of("vtysh", output)))

    async def read_version(self) -> str:
        output = await self._run("cat", "/etc/sonic/sonic_version.yml")
        found = re.search(r"^build_version: *['\"]?([^'\"\s]+)", output.text, re.MULTILINE)
        return found[1] if found else ""

    async def write(self, ops: Sequence[Op]) -> None:
        """Applies a patch through SONiC's Generic Config Updater (GCU), and saves the result."""
        await self._run_job(patch_job(ops), ops)

    async def load(self, ops: Sequence[Op]) -> None:
        """Writes straight to CONFIG_DB, bypassing the GCU and its checks, and saves the result.

        An entry that is replaced whole, such as the fencing token, must exist once the lock is
        held.
        """
        await self._run_job(load_job(await self.read_config(), ops, self._namespace), ops)

    async def _run_job(self, job: WriteJob, ops: Sequence[Op]) -> None:
        # Wait for the lock for half the time at most, so that a busy switch can still report it.
        files = job.files(self._set_seconds / 2)
        if "\0" in files["steps"]:
            raise SwitchError("a key or field name holds a NUL character; remove it")
        output = await self._start(job, files)
        match ssh_jobs.exit_status_of(output.text):
            case ExitStatus.DONE:
                return
            case ExitStatus.REFUSED:
                problem = f"failed to apply the patch: {gcu_reason(output.text, ops)}"
            case ExitStatus.HALF_LOADED:
                problem = f"stopped partway through the load: {last_line(output.text, ops)}"
            case ExitStatus.UNSAVED:
                problem = f"took the change but failed to save it: {last_line(output.text, ops)}"
            case ExitStatus.STALE:
                problem = "no longer has the change's token, so nothing was loaded; plan again"
            case ExitStatus.BUSY:
                problem = f"is still busy with an earlier write, which holds {LOCK}; let it end"
            case _:
                # The GCU may have outlived the script.
                problem = f"cut the write short: {last_line(output.text, ops)}"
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
        return self._text_of(command[0], await self._run(*command))

    def _text_of(self, program: str, output: Output) -> str:
        if output.status:
            problem = f"{program} failed on {self._where} with status {output.status}"
            hint = "check that it is a SONiC switch and has finished starting"
            raise SwitchError(f"{problem} ({last_line(output.text)}); {hint}")
        return output.text


def _separator(database: str) -> str:
    return "|" if database in ("CONFIG_DB", "STATE_DB") else ":"


def _pattern(name: str) -> str:
    """Returns a glob of shell-safe characters that matches the name, and perhaps others."""
    return re.sub(r"[^\w|:./-]+", "*", name, flags=re.ASCII)


def _rows(hashes: Table, prefix: str) -> Table:
    return {name.removeprefix(prefix): e for name, e in hashes.items() if name.startswith(prefix)}


def _json_in(text: str) -> str:
    """Extracts the JSON object from among any warnings that were printed around it."""
    found = re.search(r"^\{.*\}", text, re.MULTILINE | re.DOTALL)
    return found[0] if found else ""
