import re
from collections.abc import Callable
from ipaddress import IPv4Network
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from railwright.cli.shared.command import WithOutput
from railwright.cli.shared.options import Force, PlatformFiles, option, option_in

_LONGEST_CABLE_METERS = 2000
_NAME = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"


_shape, _nodes = option_in("Shape"), option_in("Nodes and scale-up")
_front, _sites, _names = option_in("Frontend and storage"), option_in("Sites"), option_in("Names")


def _like(pattern: str, example: str) -> Callable[[str | None], str | None]:
    def check(text: str | None) -> str | None:
        if text is not None and not re.fullmatch(pattern, text):
            raise typer.BadParameter(f"write it in lower case, like {example}")
        return text

    return check


def _ratios(text: str) -> Any:
    from railwright.design.request import Ratio

    try:
        return tuple(map(Ratio.parse, text.split(",")))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _ratio(text: str) -> Any:
    first, *more = _ratios(text)
    if more:
        raise typer.BadParameter("give one ratio")
    return first


def _lengths(text: str | None) -> Any:
    parts = text.split(",") if text else []
    found = [re.fullmatch(r"\s*([0-9]+(?:\.[0-9]+)?)\s*m?\s*", part) for part in parts]
    lengths = tuple(float(number[1]) if number else 0 for number in found)
    if len(lengths) > 4 or not all(0 < meters <= _LONGEST_CABLE_METERS for meters in lengths):
        raise typer.BadParameter(
            f"give a length in metres, up to {_LONGEST_CABLE_METERS}, for each tier: 20,40,150"
        )
    return lengths


def _kilometers(length: float | None) -> float | None:
    if length is not None and not 0.01 <= length <= 1000:
        raise typer.BadParameter("give the length in kilometres, from 0.01 to 1000")
    return length


def _block(text: str) -> str:
    try:
        block = IPv4Network(text)
    except ValueError as error:
        raise typer.BadParameter(f"{error}; write it like 10.0.0.0/8") from None
    is_special = block.is_multicast or block.is_loopback or block.is_reserved
    if is_special or not block[0].packed[0] or not 8 <= block.prefixlen <= 20:
        raise typer.BadParameter("give a unicast block from /8 to /20")
    return str(block)


class DesignCommand(WithOutput):
    """Design a fabric for a number of GPUs: its resources, addresses, cabling and parts."""

    gpus: Annotated[int, option("The number of GPUs, in all sites together.", min=1, max=2**24)]
    hwsku: Annotated[str, option("The switches' hardware SKU.", metavar="NAME")]
    out: Annotated[Path | None, option("Where to write. Default: only report.", metavar="DIR")] = (
        None
    )
    force: Force = False
    files: PlatformFiles = None
    layout: Annotated[
        Literal["rail", "clos"] | None, _shape("A leaf for each rail, or whole nodes on a leaf.")
    ] = None
    tiers: Annotated[int | None, _shape("Default: the fewest that fit.", min=1, max=3)] = None
    planes: Annotated[int | None, _shape("Split each NIC over this many.", min=1, max=8)] = None
    oversubscription: Annotated[
        str,
        _shape("Down to up, for each tier: 3:1, or 1:1,7:1.", metavar="RATIOS", callback=_ratios),
    ] = "1:1"
    scheduling: Annotated[
        Literal["hash", "spray", "switch"] | None,
        _shape("How traffic is spread. Default: switch on a VOQ hwsku, otherwise hash."),
    ] = None
    radix: Annotated[int | None, _shape("Use only this many ports of a switch.", min=2)] = None
    grow_to: Annotated[
        int | None, _shape("Size the upper tiers for this many.", metavar="GPUS", min=1, max=2**24)
    ] = None
    cable_meters: Annotated[
        str | None,
        _shape(
            "For each tier, from the hosts up: 20,40,150.", metavar="LENGTHS", callback=_lengths
        ),
    ] = None
    unnumbered: Annotated[
        bool, _shape("Run BGP between switches without addresses.", "--unnumbered")
    ] = False
    port_channels: Annotated[
        bool, _shape("Bundle the parallel links between two switches.", "--port-channels")
    ] = False
    gpus_per_node: Annotated[int, _nodes("GPUs in a node.", min=1, max=16)] = 8
    rails: Annotated[int | None, _nodes("NICs in a node. Default: one per GPU.", min=1, max=16)] = (
        None
    )
    nic_gbps: Annotated[int | None, _nodes("Default: the hwsku's port speed.", min=1)] = None
    dual_port_nics: Annotated[
        bool, _nodes("Cable each NIC as a port channel of two ports.", "--dual-port-nics")
    ] = False
    domain_gpus: Annotated[
        int | None, _nodes("GPUs in a scale-up domain, such as 72. Default: one node's.", min=1)
    ] = None
    scale_up_links: Annotated[
        int,
        _nodes("Make each domain an Ethernet fabric, with this many links per GPU.", min=0, max=16),
    ] = 0
    frontend: Annotated[bool, _front("Add a frontend fabric.", "--frontend")] = False
    frontend_hwsku: Annotated[str | None, _front("Default: --hwsku.", metavar="NAME")] = None
    frontend_oversubscription: Annotated[
        str, _front("Down to up, on the frontend's leaves.", metavar="RATIO", callback=_ratio)
    ] = "3:1"
    storage_ports: Annotated[int, _front("Ports for storage, in each site.", min=0, max=65536)] = 0
    storage_on: Annotated[
        Literal["backend", "frontend"] | None, _front("Default: the frontend, if there is one.")
    ] = None
    storage_share: Annotated[int, _front("Its percentage of a congested link.", min=1, max=90)] = 20
    sites: Annotated[int, _sites("Equal sites, each joined to all the others.", min=1, max=8)] = 1
    site_km: Annotated[
        float | None, _sites("The fibre between two sites.", callback=_kilometers)
    ] = None
    site_oversubscription: Annotated[
        str,
        _sites("Down to up, from the top tier to other sites.", metavar="RATIO", callback=_ratio),
    ] = "7:1"
    border_hwsku: Annotated[str | None, _sites("Default: --hwsku.", metavar="NAME")] = None
    lossy_sites: Annotated[bool, _sites("Use no PFC between sites.", "--lossy-sites")] = False
    macsec_secret: Annotated[
        str | None,
        _sites(
            "Encrypt the links between sites with this Secret's keys.",
            metavar="NAMESPACE/NAME",
            callback=_like(f"{_NAME}/{_NAME}", "railwright-system/macsec"),
        ),
    ] = None
    addresses: Annotated[
        str, _names("The block that all addresses come from.", metavar="PREFIX", callback=_block)
    ] = "10.0.0.0/8"
    node_prefix: Annotated[
        str, _names("The start of node names.", callback=_like("[a-z][-a-z0-9]{0,40}", "gpu-"))
    ] = "node-"
    management_domain: Annotated[
        str | None,
        _names(
            "The DNS domain of the switches' management addresses.",
            callback=_like(rf"(?=.{{1,180}}$){_NAME}(\.{_NAME})*", "example.com"),
        ),
    ] = None
    sonic_version: Annotated[
        Literal["202505", "202511", "202605"], _names("The switches' SONiC release.")
    ] = "202605"
