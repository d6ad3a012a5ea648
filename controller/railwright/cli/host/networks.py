"""`host networks`: prints the manifests for the tenants' prefixes."""

import yaml

from railwright.api.tenant import Tenant
from railwright.cli.host import NetworksCommand
from railwright.cli.shared.output import print_json
from railwright.common.errors import UserError
from railwright.hosts.networks import tenant_networks


async def run(command: NetworksCommand) -> bool:
    inputs = await command.source.load_fabrics()
    nodes = [ref.name for ref in inputs.others if ref.kind == "Node"]
    async with command.source.client() as client:
        if client:
            from railwright.k8s.kinds import NODE

            nodes = [node["metadata"]["name"] for node in await client.list(NODE)]
    manifests = tenant_networks(inputs.resources.all(Tenant), inputs.topologies, nodes)
    if not manifests:
        hint = "set spec.fabrics[].prefixes"
        raise UserError(f"No Tenant has prefixes on a fabric with hosts; {hint}")
    if command.as_json:
        print_json({"apiVersion": "v1", "kind": "List", "items": manifests})
    else:
        text = yaml.dump_all(
            manifests, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=100
        )
        print(text, end="")
    return True
