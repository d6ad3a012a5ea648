"""The tables of physical ports, and of what they are cabled to."""

from collections.abc import Iterator

from railwright.lab.twin.config import Config, Entry, items, metadata
from railwright.lab.twin.model import yang
from railwright.lab.twin.model.interfaces import SWITCHPORT_MODE, TPID
from railwright.lab.twin.model.leaves import either, list_of, number, one_of, pattern, sized
from railwright.lab.twin.model.shapes import Shape, Tables, each, ref
from railwright.lab.twin.release import Release

_ALL = one_of("all")
_INTERFACE_TYPE = one_of("""
    CR CR2 CR4 CR8 SR SR2 SR4 SR8 LR LR4 LR8 KR KR2 KR4 KR8 CAUI CAUI4 GMII SFI XLAUI XAUI XFI XGMII
    none
""")
_PORT_FIELDS = {
    "admin_status": yang.UP_OR_DOWN,
    "mtu": number(68, 9216),
    "fec": one_of("rs fc none auto"),
    "index": yang.UINT16,
    "description": sized(0, 255),
    "role": one_of("Ext Int Inb Rec Dpc"),
    "macsec": ref("MACSEC_PROFILE"),
    "mux_cable": yang.BOOLEAN,
    "mode": SWITCHPORT_MODE,
    "tpid": TPID,
    "asic_port_name": yang.TEXT,
    "interface_type": _INTERFACE_TYPE,
    "adv_interface_types": list_of(either(_INTERFACE_TYPE, _ALL), may_be_joined=True),
    "dhcp_rate_limit": yang.UINT32,
    "dom_polling": yang.ENABLED_OR_DISABLED,
    "laser_freq": number(-(2**31), 2**31 - 1),
    "tx_power": pattern(r"-?[0-9]{1,17}(\.[0-9])?"),
    **each("alias lanes", sized(1, 128)),
    **each("autoneg link_training pfc_asym", one_of("on off")),
    **each("core_id core_port_id num_voq", sized(1, 16)),
}
_NEIGHBOUR_FIELDS = {
    "hwsku": sized(1, 255),
    "deployment_id": yang.UINT32,
    **each("cluster type slice_type", yang.TEXT),
    **each("lo_addr mgmt_addr", either(yang.IPV4, yang.IPV4_PREFIX)),
    **each("lo_addr_v6 mgmt_addr_v6", either(yang.IPV6, yang.IPV6_PREFIX)),
}


def tables(release: Release) -> Tables:
    newest = release.version >= "202605"
    speed = number(1, 1_600_000 if newest else 800_000)
    port = Shape(
        [sized(1, 128)],
        {
            **_PORT_FIELDS,
            "speed": speed,
            "adv_speeds": list_of(either(speed, _ALL), may_be_joined=True),
            "subport": number(0, 12 if release.version == "202505" else 8),
            **({"fast_linkup": yang.BOOLEAN} if newest else {}),
        },
        mandatory=["speed"],
        musts=[_has_lanes_on_an_asic, _all_stands_alone],
        reads=["DEVICE_METADATA"],
    )
    neighbour = _NEIGHBOUR_FIELDS | ({"resource_type": yang.TEXT} if newest else {})
    return {
        "MACSEC_PROFILE": Shape(
            [sized(1, 128)],
            {
                "priority": yang.UINT8,
                "cipher_suite": pattern("GCM-AES-(XPN-)?(128|256)"),
                "policy": one_of("integrity_only security"),
                **each("primary_cak fallback_cak", pattern("[0-9a-fA-F]{66}|[0-9a-fA-F]{130}")),
                **each("primary_ckn fallback_ckn", pattern("[0-9a-fA-F]{32}|[0-9a-fA-F]{64}")),
                **each("enable_replay_protect send_sci", yang.BOOLEAN_IN_EITHER_CASE),
                **each("replay_window rekey_period", yang.UINT32),
            },
            mandatory=["primary_cak", "primary_ckn"],
            musts=[_macsec_conditions],
        ),
        "DEVICE_NEIGHBOR": Shape(
            [sized(1, 255)],
            {
                "mgmt_addr": yang.IP,
                "local_port": yang.PORT,
                **each("name port type", sized(1, 255)),
            },
        ),
        "SYSTEM_PORT": Shape(
            [yang.HOSTNAME, yang.ASIC_NAME, sized(1, 128)],
            {
                "core_index": number(0, 7),
                "num_voq": number(1, 8),
                "speed": number(1, 800_000),
                "system_port_id": yang.UINT32,
                **each("core_port_index switch_id", yang.UINT16),
            },
        ),
        "PORT": port,
        "DEVICE_NEIGHBOR_METADATA": Shape([sized(1, 255)], neighbour),
    }


def _has_lanes_on_an_asic(config: Config, _: str, port: Entry) -> Iterator[str]:
    is_chassis_host = not metadata(config, "asic_name") and (
        metadata(config, "switch_type") in ("voq", "chassis-packet", "fabric")
        or metadata(config, "hwsku") in ("msft_four_asic_vs", "msft_multi_asic_vs")
    )
    if is_chassis_host == ("lanes" in port):
        yield "lanes need an asic_name on a chassis" if is_chassis_host else "lanes is mandatory"


def _all_stands_alone(_: Config, __: str, port: Entry) -> Iterator[str]:
    for field in ("adv_speeds", "adv_interface_types"):
        members = [member.strip() for member in items(port.get(field, []))]
        if "all" in members and len(members) > 1:
            yield f"{field} has more than all"


def _macsec_conditions(_: Config, key: str, profile: Entry) -> Iterator[str]:
    if len(profile.get("fallback_cak", "")) not in (0, len(profile.get("primary_cak", ""))):
        yield "the fallback key must be as long as the primary"
    if "fallback_ckn" in profile and profile["fallback_ckn"] == profile.get("primary_ckn"):
        yield "the fallback key needs a name of its own"
    if "replay_window" in profile and profile.get("enable_replay_protect") != "true":
        yield "a replay window needs replay protection"
