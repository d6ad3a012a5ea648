"""What FRR shows of a switch's BGP sessions."""

from typing import Any

from railwright.lab.twin.switch import TwinSwitch


def bgp_summary(switch: TwinSwitch, vrf: str = "default") -> dict[str, Any]:
    """`show bgp summary json`, with only a few of its fields. A family with no peer is left out."""
    summary: dict[str, Any] = {}
    for peer, session in switch.sessions().items():
        if vrf in _vrfs_of(switch, peer):
            name = "ipv6Unicast" if ":" in peer else "ipv4Unicast"
            family = summary.setdefault(name, {"vrfName": vrf, "peers": {}})
            family["peers"][peer] = {"version": 4, "state": session["state"]}
    return summary


def bgp_summaries(switch: TwinSwitch) -> dict[str, Any]:
    """`show bgp vrf all summary json`."""
    vrfs = {vrf for peer in switch.sessions() for vrf in _vrfs_of(switch, peer)}
    return {vrf: bgp_summary(switch, vrf) for vrf in sorted(vrfs)}


def _vrfs_of(switch: TwinSwitch, peer: str) -> set[str]:
    keys = (key.rpartition("|") for key in switch.config["BGP_NEIGHBOR"])
    return {vrf or "default" for vrf, _, name in keys if name.lower() == peer.lower()}
