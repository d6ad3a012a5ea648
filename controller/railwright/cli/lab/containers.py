"""`lab generate`, `lab up` and `lab down`."""

import os
from pathlib import Path

from railwright.cli.shared.output import print_json, say, warn
from railwright.cli.shared.running import Source
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.lab.containers import folder as lab_folder
from railwright.lab.containers.folder import RESOURCES, Lab
from railwright.lab.containers.kinds import KINDS


async def generate(
    source: Source,
    out: Path,
    name: str | None,
    kind: str,
    image: str | None,
    memory_gib: float,
    *,
    force: bool,
    as_json: bool,
) -> bool:
    if inside := [path for path in source.files if out.resolve().is_relative_to(path.resolve())]:
        problem = f"{out} is within {inside[0]}, so the lab's files would be read as input"
        raise UserError(f"{problem}; choose another folder with --out")
    if any(path.resolve() == (out / RESOURCES).resolve() for path in source.files):
        raise UserError(f"{out / RESOURCES} would overwrite itself; give the fabric's own files")
    inputs = await source.load_fabrics()
    name = name or min(inputs.topologies)
    adapted = lab_folder.generate(inputs, out, name, KINDS[kind], image, memory_gib, force=force)
    if as_json:
        ports = [
            {"switch": port.switch, "port": port.name, "labPort": virtual}
            for port, virtual in adapted.ports.items()
        ]
        lab = {"name": name, "kind": kind, "folder": str(out)}
        print_json({"ok": True, **lab, "leftOut": adapted.omissions, "ports": ports})
        return True
    say("Left out or changed:")
    for omission in adapted.omissions:
        say(f"  - {omission}")
    switches = counted(sum(len(t.switches) for t in inputs.topologies.values()), f"{kind} switch")
    say(f"Wrote lab {name}, of {switches}. Start it with `railwright lab up {out}`.", "green")
    return True


async def up(folder: Path, memory_gib: float | None, seconds: float, as_json: bool) -> bool:
    from railwright.lab.containers import running

    lab = Lab.read(folder)
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    containers = await running.up(lab, memory_gib or installed, seconds, _log)
    addresses = {name: container.address for name, container in containers.items()}
    if as_json:
        print_json({"ok": True, "name": lab.name, "containers": addresses})
        return True
    for name, address in addresses.items():
        say(f"{name}  {address}")
    usage = f"Run `railwright lab test {folder}`, or give `-f {folder / RESOURCES}` to any command"
    say(f"Lab {lab.name} is up. {usage}.", "green")
    return True


async def down(folder: Path, as_json: bool) -> bool:
    from railwright.lab.containers import running

    lab = Lab.read(folder)
    was_up = await running.down(lab, _log)
    if as_json:
        print_json({"ok": True, "name": lab.name, "wasUp": was_up})
    else:
        say(f"Lab {lab.name} {'is down' if was_up else 'was not up'}.", "green")
    return True


def _log(line: str) -> None:
    warn(line, "dim")
