"""Generates the text of a lab's files.

containerlab expands `$NAME` and `{{ }}` in a topology and in a VM's start-up configuration,
comments included, so both are escaped in users' text.
"""

import json
import re
import zlib
from collections.abc import Collection, Mapping
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any

import jinja2
import yaml

from railwright.common.errors import UserError
from railwright.compiler.device import METADATA
from railwright.configdb.config import Config, Edits, Entry, Key, dumps, edited, entries, merged
from railwright.lab.containers import kinds
from railwright.lab.containers.resources import Manifest
from railwright.lab.containers.wiring import Wiring, switch_end
from railwright.planner.render import render
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.cabling import PortId
from railwright.topology.headroom import PORT_MTU
from railwright.topology.topology import Topology

CONFIGS = "configs"
HEADER = "# Written by `railwright lab generate`."
_MANAGEMENT = list(IPv4Network("198.19.0.0/16").subnets(new_prefix=22))
_EXPANDED = re.compile(r"\$|\{(?=\{)")


def _escaped(text: str) -> str:
    """Escapes `$` and `{{` in JSON text, where they occur only inside strings."""
    return _EXPANDED.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _quoted(value: object) -> str:
    """Quotes a value for YAML, which reads JSON's strings except for surrogate pairs."""
    text = json.dumps(str(value), ensure_ascii=False)
    return _escaped(re.sub("[^ -~]", lambda found: f"\\U{ord(found[0]):08x}", text))


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parents[2] / "templates" / "containerlab"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["quoted"] = _quoted


def topology_file(
    name: str,
    topologies: Collection[Topology],
    kind: kinds.Kind,
    image: str | None,
    omissions: list[str],
) -> str:
    switches = []
    for switch in (switch for topology in topologies for switch in topology.switches.values()):
        ends = (switch_end(PortId(switch.name, port.name)) for port in switch.spec.ports)
        interfaces = [end.interface for end in ends]
        own_image = image or kind.image(switch.spec.sonic_version)
        switches.append({"name": switch.name, "image": own_image, "interfaces": interfaces})
    wiring = Wiring(topologies)
    return _templates.get_template("topology.yml.j2").render(
        header=HEADER,
        name=name,
        omissions=[_escaped(ascii(omission)[1:-1]) for omission in omissions],
        management=_management_subnet(name, topologies),
        kind=kind.name,
        is_vm=kind is kinds.VM,
        may_pull=image is not None,
        host_image=kinds.HOST_IMAGE,
        switches=switches,
        hosts=wiring.hosts.values(),
        links=wiring.links,
        mtu=PORT_MTU,
    )


def _management_subnet(name: str, topologies: Collection[Topology]) -> IPv4Network:
    """Picks a subnet clear of the fabric's, by the lab's name so that labs can run side by side."""
    ports = (port for topology in topologies for port in topology.ports.values())
    used = AddressSet.of(subnet(address) for port in ports for address in port.addresses)
    first = zlib.crc32(name.encode()) % len(_MANAGEMENT)
    for network in _MANAGEMENT[first:] + _MANAGEMENT[:first]:
        if not any(used.within(subnet(str(network)))):
            return network
    raise UserError("The ports' addresses leave no /22 of 198.19.0.0/16 to manage the lab by")


class _Line(dict[str, Any]):
    pass


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(
    _Line, lambda dumper, line: dumper.represent_mapping("tag:yaml.org,2002:map", line, True)
)


def resources_file(manifests: list[Manifest]) -> str:
    def compact(manifest: Manifest) -> Manifest:
        if manifest["kind"] != "Switch":
            return manifest
        ports = [_Line(port) for port in manifest["spec"].get("ports", ())]
        return manifest | {"spec": manifest["spec"] | {"ports": ports}}

    text = yaml.dump_all(
        map(compact, manifests), Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200
    )
    return f"{HEADER} Give it to other commands with -f.\n{text}"


def startup_configs(topologies: Collection[Topology], kind: kinds.Kind) -> dict[str, Config]:
    """Renders each switch's static configuration. Per-job rules are left for `apply`."""
    return {
        name: edited(config, _virtual(topology, name, config, kind))
        for topology in topologies
        for name, config in render(topology, {})
    }


def startup_files(configs: Mapping[str, Config]) -> dict[str, str]:
    return {f"{CONFIGS}/{name}.json": _escaped(dumps(config)) for name, config in configs.items()}


def _virtual(topology: Topology, name: str, config: Config, kind: kinds.Kind) -> Edits:
    metadata: Entry = {"platform": "x86_64-kvm_x86_64-r0"}
    if kind is kinds.CONTAINER:
        # The default, `switch`, is in no YANG model, so the GCU would refuse every patch.
        metadata["switch_type"] = "npu"
    edits = merged(config, METADATA, metadata)
    ports = {port.name: port for port in topology.switches[name].spec.ports}
    # Hosts need their gateways even where the underlay is left to the site.
    for port in ports.values():
        for address in port.addresses:
            edits |= merged(config, Key("INTERFACE", port.name), {})
            edits[Key("INTERFACE", f"{port.name}|{address}")] = {}
    if kind is kinds.VM:
        edits[Key("MGMT_PORT", "eth0")] = {"admin_status": "up", "alias": "eth0"}
        edits[Key("MGMT_INTERFACE", f"eth0|{kinds.VM_ADDRESS}")] = {"gwaddr": kinds.VM_GATEWAY}
    else:
        # The container makes a port only for each interface that it finds.
        edits |= {key: None for key, _ in entries(config, "PORT") if key.name not in ports}
    return edits
