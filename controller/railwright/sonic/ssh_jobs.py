"""Builds the files for a write by shell: its data, and scripts that apply it under a lock."""

import json
import re
import secrets
from collections.abc import Sequence
from enum import IntEnum
from shlex import join
from typing import Any

from railwright.configdb.config import Config, Key
from railwright.configdb.patch import Op
from railwright.sonic.ssh_load import DropFields, steps_of

LOCK = "/run/railwright.lock"
"""SONiC's Generic Config Updater (GCU) has no lock, and fencing needs one write at a time."""

_ENDED = re.compile(r"^railwright-ended (\d+)$", re.MULTILINE)


class ExitStatus(IntEnum):
    DONE = 0
    REFUSED = 70
    HALF_LOADED = 71
    UNSAVED = 72
    STALE = 73
    BUSY = 75


class WriteJob:
    def __init__(self) -> None:
        self.folder = f"/tmp/railwright-{secrets.token_hex(16)}"
        self._data: dict[str, str] = {}
        self._lines: list[str] = []

    def attach(self, data: Any) -> str:
        name = f"{len(self._data)}.json"
        self._data[name] = json.dumps(data)
        return f"{self.folder}/{name}"

    def add(self, *pipeline: Sequence[str], otherwise: ExitStatus) -> None:
        self._lines.append(f"{' | '.join(map(join, pipeline))} || exit {otherwise:d}\n")

    @property
    def script(self) -> str:
        return f"{self.folder}/run"

    @property
    def command(self) -> tuple[str, ...]:
        """Runs the script in its own session, or a lost connection would kill it halfway."""
        return ("sudo", "-n", "setsid", "-f", "-w", "sh", self.script)

    def files(self, lock_seconds: float) -> dict[str, str]:
        # The output goes to a file, because writing to a lost terminal would kill the GCU too.
        folder = self.folder
        run = (
            f"flock -w {lock_seconds:g} -E {ExitStatus.BUSY:d} {LOCK} sh {folder}/steps"
            f" < /dev/null > {folder}/log 2>&1\n"
            "echo railwright-ended $?\n"
            f"cat {folder}/log\n"
            f"rm -rf {folder}\n"
        )
        return self._data | {"steps": "".join(self._lines), "run": run}


def exit_status_of(output: str) -> int | None:
    """Returns the exit status that the script printed, or None if it did not get that far."""
    found = _ENDED.search(output)
    return int(found[1]) if found else None


def patch_job(ops: Sequence[Op]) -> WriteJob:
    job = WriteJob()
    patch = job.attach([op.as_json() for op in ops])
    job.add(["config", "apply-patch", patch], otherwise=ExitStatus.REFUSED)
    job.add(["config", "save", "-y"], otherwise=ExitStatus.UNSAVED)
    return job


def load_job(config: Config, ops: Sequence[Op], namespace: str = "") -> WriteJob:
    asic = ("-n", namespace) if namespace else ()
    job, redis = WriteJob(), ("sonic-db-cli", *asic, "--", "CONFIG_DB")
    for token in (Key(*op.path) for op in ops if op.op == "replace" and len(op.path) == 2):
        job.add([*redis, "EXISTS", str(token)], ["grep", "-qxF", "1"], otherwise=ExitStatus.STALE)
    for step in steps_of(config, ops):
        if isinstance(step, DropFields):
            command = [*redis, "HDEL", str(step.key), *step.fields]
        else:
            command = ["sonic-cfggen", *asic, "-j", job.attach(step), "--write-to-db"]
        job.add(command, otherwise=ExitStatus.HALF_LOADED)
    job.add(["config", "save", "-y"], otherwise=ExitStatus.UNSAVED)
    return job
