"""`host check`: compares this machine's NICs with what their switches expect."""

from railwright.agents.host_nics import Machine
from railwright.api.fabric import Fabric
from railwright.api.switch import Switch
from railwright.cli.host import HostCheckCommand
from railwright.cli.shared.output import print_json, say
from railwright.common.errors import UserError
from railwright.common.text import suggest
from railwright.hosts.nics import cables_by_node, nics_of


async def run(command: HostCheckCommand, *, write: bool = False) -> bool:
    node, machine = command.node, Machine(command.node, command.root)
    resources = (await command.source.load_fabrics()).resources
    cables = cables_by_node(resources.all(Switch))
    if node not in cables:
        hint = suggest(node, cables, "give --node as the Switches name it")
        raise UserError(f"No Switch is cabled to {node}; {hint}")
    nics = nics_of(node, cables[node], {fabric.name: fabric for fabric in resources.all(Fabric)})
    if not nics:
        raise UserError(f"The NICs of {node} have vendor Other; set them with the vendor's tools")
    report = await (machine.apply(nics) if write else machine.check(nics))
    if command.as_json:
        findings = [finding._asdict() for finding in report.findings]
        print_json({"ok": not report.wrong, "findings": findings, "held": report.held})
    else:
        for finding in report.findings:
            if finding.state != "agrees":
                say(finding, "red" if finding.is_wrong else "yellow")
        say(report.summary, "bold red" if report.wrong else "green")
    return not report.wrong
