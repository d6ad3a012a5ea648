"""Checks and sets this machine's NICs, by running the script that `host render` writes."""

import asyncio
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.hosts.files import nic_script
from railwright.hosts.nics import Nic

SCRIPT_SECONDS = 300


class Finding(NamedTuple):
    """A line of the script's output."""

    state: str
    nic: str
    setting: str
    wanted: str
    found: str

    @property
    def is_wrong(self) -> bool:
        return self.state in ("differs", "unreadable", "refused", "unmatched")

    def __str__(self) -> str:
        told = {
            "agrees": f"is {self.found}",
            "differs": f"is {self.found}, not {self.wanted}",
            "written": f"was {self.found}, set to {self.wanted}",
            "refused": f"could not be set to {self.wanted}: {self.found}",
            "unreadable": f"cannot be read: {self.found}",
            "unmatched": f"does not match the classes: {self.found}",
            "skipped": f"was not checked: {self.found}",
        }
        return f"{self.nic}: {self.setting} {told[self.state]}"


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    held: list[str] = field(default_factory=list)
    """Why NICs that differ were left as they are."""

    @property
    def wrong(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_wrong]

    def having(self, *states: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.state in states]

    @property
    def summary(self) -> str:
        if self.wrong:
            held = f" Left as they are, because {listed(self.held)}." if self.held else ""
            return f"{counted(len(self.wrong), 'problem')}.{held}"
        agreed = self.having("agrees")
        nics = counted(len({finding.nic for finding in agreed}), "NIC")
        return f"{counted(len(agreed), 'setting')} of {nics} agree with the switches."


@dataclass(frozen=True)
class Machine:
    node: str
    root: Path | None = None
    """The host's root filesystem, if this is a container that lacks the NIC tools."""

    async def check(self, nics: Sequence[Nic]) -> Report:
        unmatched = [
            Finding("unmatched", nic.name, "its leaf", "", nic.leaf_differs)
            for nic in nics
            if nic.leaf_differs
        ]
        return Report(unmatched + await self._run("check", nics))

    async def apply(self, nics: Sequence[Nic]) -> Report:
        """Writes only what differs, on the NICs that are not held."""
        before = await self.check(nics)
        differing = {finding.nic for finding in before.having("differs")}
        due = [nic for nic in nics if nic.name in differing and not nic.held]
        others = [f for f in before.findings if all(f.nic != nic.name for nic in due)]
        held = sorted({nic.held for nic in nics if nic.name in differing and nic.held})
        return Report(others + await self._run("apply", due), held)

    async def _run(self, verb: str, nics: Sequence[Nic]) -> list[Finding]:
        if not nics:
            return []
        chroot = ["chroot", str(self.root)] if self.root else []
        script = ["sh", "-c", nic_script(self.node, nics), "nics.sh", verb]
        # Its own thread and session let it finish if the agent stops, so no NIC is left half set.
        done = await asyncio.to_thread(
            subprocess.run,
            ["timeout", "-k", "5", str(SCRIPT_SECONDS), *chroot, *script],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        if done.returncode not in (0, 1) or not done.stdout:
            problem = done.stderr.strip() or f"a tool was killed, or hung for {SCRIPT_SECONDS} s"
            raise UserError(f"Cannot {verb} the NIC settings of {self.node}: {problem}")
        return [Finding(*line.split("\t")) for line in done.stdout.split("\n") if line]
