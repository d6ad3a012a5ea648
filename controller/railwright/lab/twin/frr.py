"""FRR's summaries of a switch's BGP sessions."""

from typing import Any

from railwright.lab.twin import links
from railwright.lab.twin.config import Config
from railwright.lab.twin.switch import TwinSwitch


def bgp_summary(switch: TwinSwitch) -> dict[str, Any]:
    """Returns a few fields of `show bgp summary json`. A family with no peer is left out."""
    return bgp_summaries(switch).get("default", {})


def bgp_summaries(switch: TwinSwitch) -> dict[str, dict[str, Any]]:
    """Returns `show bgp vrf all summary json`."""
    summaries: dict[str, dict[str, Any]] = {}
    for (vrf, peer), state in switch.sessions_by_vrf().items():
        vrf = vrf or "default"
        for name in _families(switch.config, vrf, peer):
            family = summaries.setdefault(vrf, {}).setdefault(name, {"vrfName": vrf, "peers": {}})
            family["peers"][peer] = {"version": 4, "state": state}
    return summaries


def _families(config: Config, vrf: str, peer: str) -> list[str]:
    return [f"ipv{version}Unicast" for version in links.versions_of(config, vrf, peer)]
