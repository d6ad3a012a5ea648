"""`slurm topology`: prints topology.conf."""

from railwright.cli.shared.named_job import scheduled_fabric
from railwright.cli.shared.output import warn
from railwright.cli.slurm import TopologyCommand
from railwright.common.errors import UserError
from railwright.common.hostlists import compress, expand
from railwright.topology.slurm_topology import SlurmTopology


async def run(command: TopologyCommand) -> bool:
    nodes = None if command.nodes is None else [*dict.fromkeys(expand(command.nodes))]
    topology = scheduled_fabric(await command.source.load_fabrics(), command.fabric)
    found, fabric = SlurmTopology(topology, nodes), topology.fabric.name
    if not found.paths:
        wanted = "a node" if nodes is None else "any of --nodes"
        problem = f"No Switch of Fabric {fabric} is cabled to {wanted}"
        raise UserError(f"{problem}; add their files with -f, or name nodes as ports' peers")
    if found.uncabled:
        warn(f"Not cabled to Fabric {fabric}: {compress(found.uncabled)}")
    print(f"# For TopologyPlugin=topology/{command.plugin}, from Fabric {fabric}.")
    print(*(found.tree() if command.plugin == "tree" else found.blocks()), sep="\n")
    return True
