"""The `host` commands."""

import logging
from pathlib import Path

import yaml

from railwright.agents.host_nics import Machine
from railwright.api.fabric import Fabric
from railwright.api.switch import Switch
from railwright.api.tenant import Tenant
from railwright.cli.host.files import host_files, remove_stale, write_files
from railwright.cli.shared.output import print_json, progress, say
from railwright.cli.shared.running import Source, log_to_stderr
from railwright.common.errors import UserError
from railwright.common.text import counted, listed, suggest
from railwright.hosts.distance import farthest
from railwright.hosts.files import RECOVERY_SCRIPT
from railwright.hosts.networks import tenant_networks
from railwright.hosts.nics import cables_by_node, nics_of


async def render(source: Source, out: Path, profile: str | None, as_json: bool) -> bool:
    inputs = await source.load_fabrics()
    with progress("Rendering"):
        paths = write_files(out, host_files(inputs, profile))
    if not paths:
        raise UserError("No Switch is cabled to a node; add the leaves' files with -f")
    removed = [str(path) for path in remove_stale(out, paths)]
    if as_json:
        print_json({"ok": True, "files": [str(path) for path in paths], "removed": removed})
    else:
        nodes = counted(len({path.parent for path in paths}), "node")
        say(f"Wrote the settings of {nodes} to {out}.", "green")
        if distance := farthest(inputs.topologies.values()):
            settings = " ".join(f"{name}={value}" for name, value in distance.settings.items())
            say(f"For a profile with spansSites: {settings}\n{distance.reason}.")
        if any(path.name == RECOVERY_SCRIPT for path in paths):
            say(f"A link between sites is lossy: run {RECOVERY_SCRIPT} on each node too.", "yellow")
        if removed:
            say(f"Removed what no longer applies: {listed(removed)}.", "yellow")
    return True


async def converge(
    source: Source, node: str, root: Path | None, as_json: bool, *, write: bool
) -> bool:
    resources, machine = (await source.load_fabrics()).resources, Machine(node, root)
    cables = cables_by_node(resources.all(Switch))
    if node not in cables:
        remedy = suggest(node, cables, "give --node as the Switches name it")
        raise UserError(f"No Switch is cabled to {node}; {remedy}")
    nics = nics_of(node, cables[node], {fabric.name: fabric for fabric in resources.all(Fabric)})
    if not nics:
        raise UserError(f"The NICs of {node} have vendor Other; set them with the vendor's tools")
    report = await (machine.apply(nics) if write else machine.check(nics))
    if as_json:
        findings = [finding._asdict() for finding in report.findings]
        print_json({"ok": not report.wrong, "findings": findings, "held": report.held})
    else:
        for finding in report.findings:
            if finding.state != "agrees":
                say(finding, "red" if finding.is_wrong else "yellow")
        say(report.summary, "bold red" if report.wrong else "green")
    return not report.wrong


async def networks(source: Source, as_json: bool) -> bool:
    inputs = await source.load_fabrics()
    nodes = [ref.name for ref in inputs.others if ref.kind == "Node"]
    async with source.client() as client:
        if client:
            from railwright.k8s.kinds import NODE

            nodes = [node["metadata"]["name"] for node in await client.list(NODE)]
    manifests = tenant_networks(inputs.resources.all(Tenant), inputs.topologies, nodes)
    if not manifests:
        raise UserError(
            "No Tenant has prefixes on a fabric with hosts; set spec.fabrics[].prefixes"
        )
    if as_json:
        print_json({"apiVersion": "v1", "kind": "List", "items": manifests})
    else:
        text = yaml.dump_all(
            manifests, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=100
        )
        print(text, end="")
    return True


async def agent(
    node: str,
    root: Path | None,
    cluster: Source,
    namespace: str,
    interval: int,
    ready: Path | None,
) -> bool:
    from railwright.agents.host_agent import Agent

    log_to_stderr(logging.INFO)
    async with cluster.connect() as client:
        await Agent(client, Machine(node, root), namespace, ready).run(interval)


async def index(cluster: Source, namespace: str) -> bool:
    from railwright.agents.host_index import Index

    log_to_stderr(logging.INFO)
    async with cluster.connect() as client:
        await Index(client, namespace).run()
