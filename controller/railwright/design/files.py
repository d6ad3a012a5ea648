"""Renders a design as files."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from ipaddress import IPv4Address

import yaml

from railwright.api.platform import Platform, PlatformSpec
from railwright.common.grouping import group_by
from railwright.design.assembly import switches_of
from railwright.design.choice import Design
from railwright.design.policy import policy_of
from railwright.design.sheet import write_sheet
from railwright.manifests.draft import Draft

_SWITCHES_PER_FILE = 64
_ADDRESS_COLUMNS = ("Fabric", "Device", "Interface", "Address", "Gateway", "AS")


def files_of(
    design: Design, platforms: Mapping[str, PlatformSpec], own: Iterable[Platform] = ()
) -> Iterator[tuple[str, str]]:
    """Yields each file's path and text, including any of the user's `own` Platforms in use."""
    switches: list[Draft] = []
    for solution in design.solutions:
        name, drafts = solution.network.name, [*switches_of(design.request, solution.plan)]
        yield f"fabric/{name}.yaml", _documents(policy_of(design, solution))
        for role in solution.shape.roles:
            tier = [draft for draft in drafts if draft.spec["role"] == role]
            for part, first in enumerate(range(0, len(tier), _SWITCHES_PER_FILE), 1):
                path = f"fabric/{name}-{role.lower()}{f'-{part:02}' * (part > 1)}.yaml"
                yield path, _documents(tier[first : first + _SWITCHES_PER_FILE])
        switches += drafts
    hwskus = {draft.spec["hwsku"] for draft in switches}
    if used := [_plain(platform) for platform in own if platform.spec.hwsku in hwskus]:
        text = yaml.safe_dump_all(used, sort_keys=False, default_flow_style=None)
        yield "fabric/platforms.yaml", text
    sheet = io.StringIO()
    write_sheet([draft.resource for draft in switches], platforms, sheet)
    yield "cabling.csv", sheet.getvalue()
    plan = io.StringIO()
    csv.writer(plan, lineterminator="\n").writerows([_ADDRESS_COLUMNS, *_addresses(switches)])
    yield "addresses.csv", plan.getvalue()


def _documents(drafts: Iterable[Draft]) -> str:
    return "---\n".join(f"{draft.as_yaml()}\n" for draft in drafts)


def _plain(platform: Platform) -> dict[str, object]:
    spec = platform.spec.model_dump(by_alias=True, exclude_unset=True)
    return Draft("Platform", platform.name, spec).resource


def _addresses(switches: list[Draft]) -> Iterator[tuple[object, ...]]:
    """Yields the switches' loopbacks, then the hosts' addresses. Links are in the cabling sheet.

    Every cell is a name or a number, so none needs escaping as a formula.
    """
    hosts = []
    for switch in switches:
        spec = switch.spec
        yield spec["fabric"], switch.name, "Loopback0", spec["loopbacks"][0], "", spec["asn"]
        outer = (port for port in spec["ports"] if "switch" not in port["peer"])
        for own, members in group_by(outer, lambda port: port["addresses"][0]).items():
            peer, gateway = members[0]["peer"], own.removesuffix("/31")
            device = peer.get("node") or peer["external"]
            nic = "+".join(each["peer"].get("nic", "") for each in members)
            address = f"{IPv4Address(gateway) + 1}/31"
            hosts.append((spec["fabric"], device, nic, address, gateway, ""))
    yield from sorted(hosts)
