"""`lab generate`: writes a containerlab lab."""

from railwright.cli.lab import GenerateCommand
from railwright.cli.shared.output import print_json, say
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.lab.containers import folder as lab_folder
from railwright.lab.containers.folder import RESOURCES
from railwright.lab.containers.kinds import KINDS


async def run(command: GenerateCommand) -> bool:
    source, out, kind = command.source, command.out, command.kind
    if inside := [path for path in source.files if out.resolve().is_relative_to(path.resolve())]:
        problem = f"{out} is within {inside[0]}, so the lab's files would be read as input"
        raise UserError(f"{problem}; choose another folder with --out")
    if any(path.resolve() == (out / RESOURCES).resolve() for path in source.files):
        raise UserError(f"{out / RESOURCES} would overwrite itself; give the fabric's own files")
    inputs = await source.load_fabrics()
    name = command.name or min(inputs.topologies)
    adapted = lab_folder.generate(
        inputs, out, name, KINDS[kind], command.image, command.memory, force=command.force
    )
    if command.as_json:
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
