"""`backup`: saves each switch's configuration to a file."""

from pathlib import Path

from railwright.cli.backup import BackupCommand
from railwright.cli.shared.config_folder import write_folder
from railwright.cli.shared.fleet import left_out, on_each_switch, say_left_out
from railwright.cli.shared.output import print_json, say, warn
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.executor.fabric_reads import connections_to
from railwright.topology.identity import check_identity
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology


async def run(command: BackupCommand) -> bool:
    inputs = await command.source.load_fabrics()
    results = await _back_up(inputs, command.out)
    files = [str(result) for result in results.values() if isinstance(result, Path)]
    failed = {name: str(error) for name, error in results.items() if isinstance(error, UserError)}
    for name, message in failed.items():
        warn(f"{name}: {message}", "red")
    if command.as_json:
        errors = [{"switch": name, "message": message} for name, message in failed.items()]
        found = {"files": files, "errors": errors, "leftOut": left_out(inputs)}
        print_json({"ok": not failed, **found})
        return not failed
    say_left_out(inputs)
    say(f"Saved {counted(len(files), 'switch')} in {command.out}.", "" if failed else "green")
    if failed:
        say(f"Not saved: {listed(failed)}. Any earlier file is kept.", "red")
    return not failed


async def _back_up(inputs: Inputs, folder: Path) -> dict[str, Path | UserError]:
    """Replaces a switch's file only with a complete configuration from that same switch."""
    connections = {name: connections_to(t, inputs) for name, t in inputs.topologies.items()}
    write_folder(folder, [])  # If the folder is unwritable, fail before reading any switch.

    async def save(topology: Topology, name: str) -> Path:
        management = topology.switches[name].spec.management
        async with connections[topology.fabric.name].briefly(name, management) as client:
            config = await client.read_config()
        check_identity(topology, name, config)
        if "PORT" not in config:
            raise UserError("it has no PORT table, so it may be reloading; try again")
        return write_folder(folder, [(name, config)])[0]

    return await on_each_switch(inputs, save, "Backing up")
