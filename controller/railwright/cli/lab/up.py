"""`lab up`: starts a containerlab lab."""

import os

from railwright.cli.lab import UpCommand
from railwright.cli.shared.output import print_json, say, warn
from railwright.lab.containers import running
from railwright.lab.containers.folder import RESOURCES, Lab


async def run(command: UpCommand) -> bool:
    folder, lab = command.folder, Lab.read(command.folder)
    memory_gib = command.memory or os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    containers = await running.up(lab, memory_gib, command.timeout, lambda line: warn(line, "dim"))
    addresses = {name: container.address for name, container in containers.items()}
    if command.as_json:
        print_json({"ok": True, "name": lab.name, "containers": addresses})
        return True
    for name, address in addresses.items():
        say(f"{name}  {address}")
    usage = f"Run `railwright lab test {folder}`, or give `-f {folder / RESOURCES}` to any command"
    say(f"Lab {lab.name} is up. {usage}.", "green")
    return True
