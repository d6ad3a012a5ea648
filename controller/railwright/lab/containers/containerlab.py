"""Runs containerlab and Docker as subprocesses."""

import asyncio
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from railwright.common.errors import UserError
from railwright.lab.containers.kinds import LOGIN
from railwright.sonic.programs import run_program
from railwright.sonic.ssh_reasons import last_line

_SOURCES = {
    "containerlab": '`bash -c "$(curl -sL https://get.containerlab.dev)"`, '
    "or see https://containerlab.dev/install/",
    "docker": "your distribution's package, or see https://docs.docker.com/engine/install/",
}
_SECONDS = 60.0
_LAST_LINES = 12

# vrnetlab's wrapper copies the start-up file there, but only merges it into the factory's sample
# addresses and peers. The reload also starts the routing daemon that the file asks for.
_RELOAD = (
    "sudo cp /tmp/config_db.json /etc/sonic/config_db.json && "
    "sudo setsid -f config reload -y -f < /dev/null > /tmp/reload.log 2>&1"
)


class Container(NamedTuple):
    topology: Path
    state: str
    status: str
    """`healthy` once a VM has booted."""
    address: str


def require_programs() -> None:
    missing = [
        f"Labs need {program}, which is not on PATH; install it with {source}"
        for program, source in _SOURCES.items()
        if not shutil.which(program)
    ]
    if missing:
        raise UserError("\n".join([*missing, "`lab twin`, and `lab test` alone, need neither."]))


async def has_image(image: str) -> bool:
    output = await run_program(("docker", "image", "inspect", "--", image), _SECONDS)
    if output.status and "no such image" not in output.text.lower():
        hint = "start it, and join the group docker"
        raise UserError(f"Docker does not answer ({last_line(output.text)}); {hint}")
    return not output.status


async def inspect(lab: str) -> dict[str, Container]:
    """Lists a lab's containers, by its name: by topology, this fails unless every node exists."""
    printed = await _containerlab("inspect", "--name", lab, "--format", "json")
    try:
        return {
            row["name"]: Container(
                Path(row["absLabPath"]),
                row["state"],
                row.get("status", ""),
                row.get("ipv4_address", "").partition("/")[0],
            )
            for row in json.loads(printed).get(lab, ())
        }
    except (AttributeError, KeyError, TypeError, ValueError):
        hint = "upgrade it with `containerlab version upgrade`"
        raise UserError(f"`containerlab inspect` printed something unexpected; {hint}") from None


async def deploy(topology: Path, on_line: Callable[[str], None], *, has_vms: bool) -> None:
    """Deploys a lab. Without --reconfigure, a VM would boot an earlier run's configuration."""
    # Post-deploy only copies the user's SSH keys to a VM, and fails if booting takes 5 minutes.
    options = ["--reconfigure", *["--skip-post-deploy"] * has_vms]
    await _containerlab("deploy", "--topo", str(topology), *options, on_line=on_line)


async def destroy(topology: Path, on_line: Callable[[str], None]) -> None:
    await _containerlab("destroy", "--topo", str(topology), "--cleanup", on_line=on_line)


async def reload_vm(container: str) -> None:
    """Reloads a VM through its wrapper, as vrnetlab does. Its host key changes at each boot."""
    options = ("-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null")
    ssh = ("sshpass", "-p", LOGIN, "ssh", *options, f"{LOGIN}@localhost", _RELOAD)
    output = await run_program(("docker", "exec", container, *ssh), _SECONDS)
    if output.status:
        raise UserError(f"{container} did not reload: {last_line(output.text)}")


async def _containerlab(*arguments: str, on_line: Callable[[str], None] = lambda _: None) -> str:
    """Runs containerlab, passing on its log. Ctrl-C reaches it too, and it then cleans up."""
    process = await asyncio.create_subprocess_exec(
        "containerlab", *arguments, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, limit=1 << 24
    )
    assert process.stdout
    assert process.stderr
    printed, logged = asyncio.create_task(process.stdout.read()), []
    try:
        async for line in process.stderr:
            if words := line.decode(errors="replace").strip():
                logged.append(words)
                on_line(words)
        await process.wait()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.stderr.read()
        await process.wait()
        raise
    if process.returncode:
        heading = f"`containerlab {arguments[0]}` failed with status {process.returncode}:"
        raise UserError("\n".join([heading, *logged[-_LAST_LINES:]]))
    return (await printed).decode(errors="replace")
