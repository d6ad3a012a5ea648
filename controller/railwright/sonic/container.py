"""A client for a local SONiC container, which runs neither gNMI nor SSH."""

import io
import re
import shutil
import tarfile
from collections.abc import Mapping

from railwright.sonic.programs import Output, run_program
from railwright.sonic.shell import ShellClient
from railwright.sonic.ssh_jobs import WriteJob
from railwright.sonic.ssh_reasons import last_line
from railwright.sonic.switch import SwitchError, require_term

_DOCKER_ERROR = re.compile(r"\AError response from daemon|connect to the docker", re.IGNORECASE)


class ContainerClient(ShellClient):
    async def close(self) -> None:
        pass

    async def _run(self, *command: str) -> Output:
        if not shutil.which("docker"):
            raise SwitchError(
                "`management.protocol: Container` needs docker, which is not on PATH here; "
                "run this on the lab's machine, or use Gnmi or Ssh"
            )
        output = await run_program(("docker", "exec", self._where, *command), self._read_seconds)
        if output.status and _DOCKER_ERROR.search(output.text):
            problem = f"docker cannot reach {self._where} ({last_line(output.text)})"
            raise SwitchError(f"{problem}; check that its lab is up")
        return output

    async def _start(self, job: WriteJob, files: Mapping[str, str]) -> Output:
        parent, _, folder = job.folder.rpartition("/")
        copy = ("docker", "cp", "-", f"{self._where}:{parent}")
        copied = await run_program(copy, self._read_seconds, given=_archive(folder, files))
        if copied.status:
            problem = f"cannot copy the change into {self._where} ({last_line(copied.text)})"
            raise SwitchError(f"{problem}; check that its lab is up")
        require_term()
        command = ("docker", "exec", self._where, "sh", job.script)
        return await run_program(command, self._set_seconds, writes=True)


def _archive(folder: str, files: Mapping[str, str]) -> bytes:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        private = tarfile.TarInfo(folder)
        private.type, private.mode = tarfile.DIRTYPE, 0o700
        archive.addfile(private)
        for name, text in files.items():
            member, data = tarfile.TarInfo(f"{folder}/{name}"), text.encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()
