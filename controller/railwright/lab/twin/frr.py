"""FRR's summaries of a switch's BGP sessions."""

from typing import Any

from railwright.lab.twin.switch import TwinSwitch


def bgp_summary(switch: TwinSwitch) -> dict[str, Any]:
    """Returns a few fields of `show bgp summary json`. A family with no peer is left out."""
    return bgp_summaries(switch).get("default", {})


def bgp_summaries(switch: TwinSwitch) -> dict[str, dict[str, Any]]:
    """Returns `show bgp vrf all summary json`."""
    sessions = switch.sessions()
    summaries: dict[str, dict[str, Any]] = {}
    for key in switch.config.get("BGP_NEIGHBOR", ()):
        vrf, _, peer = key.rpartition("|")
        vrf, name = vrf or "default", "ipv6Unicast" if ":" in peer else "ipv4Unicast"
        peer = peer.lower() if ":" in peer else peer
        family = summaries.setdefault(vrf, {}).setdefault(name, {"vrfName": vrf, "peers": {}})
        family["peers"][peer] = {"version": 4, "state": sessions[peer]["state"]}
    return summaries
