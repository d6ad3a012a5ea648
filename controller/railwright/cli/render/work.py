"""`render`: writes each switch's whole configuration to a file."""

from collections.abc import Iterator

from railwright.cli.render import RenderCommand
from railwright.cli.shared.config_folder import read_folder, write_dumped
from railwright.cli.shared.output import print_json, progress, say, warn
from railwright.common.processes import parallel_map
from railwright.common.text import counted
from railwright.configdb.config import dumps
from railwright.planner.render import Rendered
from railwright.topology.chassis_checks import chassis_warnings

SWITCHES_A_BATCH = 48


async def run(command: RenderCommand) -> bool:
    current = command.current
    inputs = await command.source.load_fabrics()
    found = {n: read_folder(current, t) if current else {} for n, t in inputs.topologies.items()}
    switches = sum(len(topology.switches) for topology in inputs.topologies.values())
    with progress("Rendering", switches, forks=True) as step:

        def texts() -> Iterator[tuple[str, str]]:
            for name, topology in inputs.topologies.items():
                for dumped in _dumped(Rendered(topology, inputs.claims[name], found[name])):
                    yield dumped
                    step()

        paths = write_dumped(command.out, texts())
    for topology in inputs.topologies.values():
        for warning in chassis_warnings(topology):
            warn(warning)
    if command.as_json:
        print_json({"ok": True, "files": [str(path) for path in paths]})
    else:
        say(f"Wrote {counted(len(paths), 'configuration')} to {command.out}.", "green")
    return True


def _dumped(rendered: Rendered) -> Iterator[tuple[str, str]]:
    def dump(switch: str) -> tuple[str, str]:
        return switch, dumps(rendered[switch])

    return parallel_map(dump, [*rendered], batch=SWITCHES_A_BATCH)
