"""`validate`: checks the resources, without contacting a switch."""

from collections import Counter

from railwright.api.switch import PLACEHOLDER
from railwright.api.tenant import Tenant
from railwright.cli.shared.output import print_json, progress, say, warn
from railwright.cli.shared.profiles import in_use
from railwright.cli.validate import ValidateCommand
from railwright.cli.validate.feasibility import check_feasible
from railwright.cli.validate.vrfs import vrf_warnings
from railwright.common.text import counted, listed
from railwright.hosts.distance import advice_for
from railwright.topology.chassis_checks import chassis_warnings
from railwright.topology.services import service_warnings
from railwright.topology.sites import cautions
from railwright.verify.findings import unchecked_routing
from railwright.verify.lossless.thresholds import early_pauses


async def run(command: ValidateCommand) -> bool:
    inputs = await command.source.load()
    kinds = Counter(ref.kind for ref in inputs.resources.items)
    with progress("Compiling"):
        warnings = check_feasible(inputs)
    for name, topology in inputs.topologies.items():
        warnings += early_pauses(topology, in_use(inputs.resources, topology), inputs.claims[name])
        warnings += (*unchecked_routing(topology), *cautions(topology), *chassis_warnings(topology))
        warnings += service_warnings(topology, [t.name for t in inputs.resources.all(Tenant)])
        warnings += vrf_warnings(topology, inputs.resources.all(Tenant))
    nodes = (node for topology in inputs.topologies.values() for node in topology.nodes)
    if unnamed := [node for node in nodes if node.endswith(PLACEHOLDER)]:
        warnings.append(f"Name these hosts before enforcing: {listed(unnamed, 2)}")
    for warning in warnings:
        warn(warning)
    spanning = {
        key: advice
        for name, topology in inputs.topologies.items()
        for key, claim in inputs.claims[name].items()
        if (advice := advice_for(topology, claim))
    }
    if command.as_json:
        found = {"ok": True, "resources": kinds, "errors": [], "warnings": warnings}
        print_json(found | ({"acrossSites": spanning} if spanning else {}))
    else:
        for key, advice in spanning.items():
            say(f"FabricIntent {key}: {advice}.")
        say(f"Valid: {', '.join(counted(count, kind) for kind, count in kinds.items())}.", "green")
        if inputs.others:
            say(f"Skipped {counted(len(inputs.others), 'object')} of other API groups.")
    return True
