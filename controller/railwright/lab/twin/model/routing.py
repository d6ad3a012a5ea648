"""The BGP tables."""

from railwright.lab.twin.model import named_fields
from railwright.lab.twin.model.shapes import (
    BOOLEAN,
    TEXT,
    UINT16,
    UINT32,
    UP_OR_DOWN,
    Leaf,
    Shape,
    Tables,
    address,
    each,
    list_of,
    number,
    one_of,
    ref,
)
from railwright.lab.twin.release import Release

_ASN = number(1, 2**32 - 1)
_IP = address(4, 6)
_VRF = ref("VRF", unless=one_of("default"))
_BGP = ref("BGP_GLOBALS")
_ROUTE_MAPS = list_of(ref("ROUTE_MAP_SET"))
_PEER_FIELDS = {
    "asn": _ASN,
    "name": TEXT,
    "admin_status": UP_OR_DOWN,
    **each("holdtime keepalive", UINT16),
}


def tables(release: Release) -> Tables:
    confederation = Shape([one_of("CONFED")], {"asn": _ASN, "peers": TEXT})
    newer = [confederation] if release.version >= "202605" else []
    # 202505 loses the lists of a YANG grouping as it loads the models, and these are in one.
    route_maps = each("route_map_in route_map_out", _ROUTE_MAPS)
    family = Shape(
        [_BGP, TEXT, TEXT],
        {
            "admin_status": UP_OR_DOWN,
            **named_fields.BGP_NEIGHBOR_AF,
            **each("filter_list_in filter_list_out", ref("AS_PATH_SET")),
            **(route_maps if release.version >= "202511" else {}),
        },
        parent="BGP_NEIGHBOR",
    )
    return {**_TABLES, "BGP_DEVICE_GLOBAL": [_DEVICE_STATE, *newer], "BGP_NEIGHBOR_AF": [family]}


def _ip_or_vlan(text: str) -> object:
    return _IP.accepts(text) or text.startswith("Vlan")


_DEVICE_STATE = Shape(
    [one_of("STATE")],
    {
        "idf_isolation_state": one_of("isolated_no_export isolated_withdraw_all unisolated"),
        **each("tsa_enabled wcmp_enabled", BOOLEAN),
    },
)
_TABLES: Tables = {
    "BGP_GLOBALS": [
        Shape(
            [_VRF],
            {
                "local_asn": _ASN,
                "router_id": address(4),
                **each("load_balance_mp_relax graceful_shutdown", BOOLEAN),
                "confed_peers": list_of(_ASN),
                **named_fields.BGP_GLOBALS,
            },
        )
    ],
    "BGP_GLOBALS_AF": [
        Shape(
            [_BGP, TEXT],
            each("max_ebgp_paths max_ibgp_paths", number(1, 256)) | named_fields.BGP_GLOBALS_AF,
        )
    ],
    "BGP_NEIGHBOR": [
        # bgpcfgd keys a neighbour by its address, and frrcfgd by its VRF as well.
        Shape(
            [_IP], {**_PEER_FIELDS, "local_addr": _IP, **each("nhopself rrclient", number(0, 1))}
        ),
        Shape(
            [_BGP, ref("PORT", "PORTCHANNEL", unless=Leaf(_ip_or_vlan))],
            {
                **_PEER_FIELDS,
                "local_addr": ref(
                    "PORT", "PORTCHANNEL", "LOOPBACK_INTERFACE", unless=Leaf(_ip_or_vlan)
                ),
                "peer_type": one_of("internal external"),
                "capability_ext_nexthop": BOOLEAN,
                **named_fields.BGP_NEIGHBOR,
            },
        ),
    ],
    "AS_PATH_SET": [
        Shape([TEXT], {"action": one_of("permit deny"), "as_path_set_member": list_of(TEXT)})
    ],
    "ROUTE_REDISTRIBUTE": [
        Shape([_VRF, TEXT, TEXT, TEXT], {"route_map": _ROUTE_MAPS, "metric": UINT32})
    ],
}
