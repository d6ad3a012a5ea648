"""Renders a node's files: the scripts that check and set its NICs, and nccl.conf."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2

from railwright.api.fabric import Fabric
from railwright.api.profile import TrafficProfileSpec
from railwright.hosts.distance import Distance
from railwright.hosts.nccl import ADDRESS_FAMILY, nccl_settings
from railwright.hosts.nics import Nic
from railwright.hosts.settings import PCI_VENDORS, nic_settings, recovery_settings

SCRIPT, RECOVERY_SCRIPT, NCCL_CONF = "nics.sh", "recovery.sh", "nccl.conf"

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent.parent / "templates" / "hosts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_templates.filters["sh"] = shlex.quote


def is_rendered_for(node: str, text: str) -> bool:
    """Whether the file's heading says that it was rendered for this node, and so is not a copy."""
    heading = rf"^# .* (of|for) {re.escape(node)}( .*)?\. Written by `railwright host render`"
    return bool(re.search(heading, text[:1024], re.MULTILINE))


def nic_script(node: str, nics: Sequence[Nic]) -> str:
    fabrics = list(dict.fromkeys(nic.fabric.name for nic in nics))
    functions, calls = {}, []
    for nic in nics:
        function = f"{nic.vendor.lower()}_on_fabric_{fabrics.index(nic.fabric.name) + 1}"
        if function not in functions:
            functions[function] = nic_settings(nic.fabric.spec, nic.vendor)
        calls.append((nic.name, PCI_VENDORS[nic.vendor], function))
    template = _templates.get_template("nics.sh.j2")
    return template.render(node=node, script=SCRIPT, functions=functions, nics=calls)


def recovery_script(node: str, nics: Sequence[Nic]) -> str:
    """Renders the loss recovery script. It is separate, as it needs mlxreg and a capable NIC."""
    functions = {"recover_losses": recovery_settings()}
    calls = [(nic.name, PCI_VENDORS[nic.vendor], *functions) for nic in nics]
    template = _templates.get_template("nics.sh.j2")
    return template.render(node=node, script=RECOVERY_SCRIPT, functions=functions, nics=calls)


def nccl_conf(
    node: str,
    fabrics: Iterable[Fabric],
    profile: TrafficProfileSpec | None,
    distance: Distance | None = None,
    *,
    in_planes: bool = False,
) -> str:
    """Renders nccl.conf. It applies to all NICs, so it has only what their fabrics agree on."""
    wanted: dict[str, dict[str, str]] = defaultdict(dict)
    for fabric in fabrics:
        settings = nccl_settings(fabric.spec, profile, distance, in_planes=in_planes)
        settings.setdefault(ADDRESS_FAMILY, "AF_INET")
        for name, value in settings.items():
            wanted[name][fabric.name] = value
    if "AF_INET6" not in wanted[ADDRESS_FAMILY].values():  # NCCL defaults to IPv4.
        del wanted[ADDRESS_FAMILY]
    agreed, disputed = {}, {}
    for name, by_fabric in wanted.items():
        if len(values := set(by_fabric.values())) == 1:
            agreed[name] = values.pop()
        else:
            disputed[name] = ", ".join(f"{v} on {fabric}" for fabric, v in by_fabric.items())
    applies = profile and profile.spans_sites
    template = _templates.get_template("nccl.conf.j2")
    return template.render(
        node=node, agreed=agreed, disputed=disputed, distance=distance, applies=applies
    )
