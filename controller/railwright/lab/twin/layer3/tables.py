"""How ASIC_DB and COUNTERS_DB show the router interfaces."""

from collections.abc import Mapping

from railwright.lab.twin import links
from railwright.lab.twin.config import Config, Entry, Table, Value
from railwright.lab.twin.counters import oid
from railwright.lab.twin.layer3.orchagent import (
    UNDERLAY_INTERFACE_ID,
    Orchagent,
    RouterInterface,
    is_loopback,
)

_LAG_IDS, _VLAN_IDS = 0x2 << 48, 0x26 << 48


def asic_state(asic: Orchagent, config: Config, port_ids: Mapping[str, Value]) -> Table:
    def add_interface(id_: int, vrf: str, kind: str, **more: Value) -> None:
        fields = {"VIRTUAL_ROUTER_ID": oid(asic.routers[vrf]), **more}
        fields["TYPE"] = f"SAI_ROUTER_INTERFACE_TYPE_{kind}"
        objects[f"SAI_OBJECT_TYPE_ROUTER_INTERFACE:{oid(id_)}"] = {
            f"SAI_ROUTER_INTERFACE_ATTR_{name}": value for name, value in fields.items()
        }

    objects: Table = {
        f"SAI_OBJECT_TYPE_VIRTUAL_ROUTER:{oid(id_)}": {} for id_ in asic.routers.values()
    }
    add_interface(UNDERLAY_INTERFACE_ID, "", "LOOPBACK")
    for name, interface in _in_asic(asic).items():
        link = links.parent_of(name)
        link_id = port_ids.get(link) or _group_id(link)
        if name.startswith("Vlan"):
            add_interface(interface.id, interface.vrf, "VLAN", VLAN_ID=link_id)
        elif name == link:
            add_interface(interface.id, interface.vrf, "PORT", PORT_ID=link_id)
        else:
            place = {"PORT_ID": link_id, "OUTER_VLAN_ID": interface.tag}
            add_interface(interface.id, interface.vrf, "SUB_PORT", **place)
    for vlan in {*config.get("VLAN", ()), *(n for n in asic.interfaces if n.startswith("Vlan"))}:
        number = vlan.removeprefix("Vlan")
        objects[f"SAI_OBJECT_TYPE_VLAN:{_group_id(vlan)}"] = {"SAI_VLAN_ATTR_VLAN_ID": number}
    return objects


def interface_name_map(asic: Orchagent) -> Table:
    ids: Entry = {name: oid(each.id) for name, each in _in_asic(asic).items() if name in asic.named}
    return {"": ids} if ids else {}


def lag_name_map(asic: Orchagent, config: Config) -> Table:
    """A port channel stays in the ASIC for as long as a router interface is on it."""
    in_use = (link for link in map(links.parent_of, asic.interfaces) if link.startswith("Po"))
    ids: Entry = {name: _group_id(name) for name in (*config.get("PORTCHANNEL", ()), *in_use)}
    return {"": ids} if ids else {}


def _in_asic(asic: Orchagent) -> dict[str, RouterInterface]:
    return {name: each for name, each in asic.interfaces.items() if not is_loopback(name)}


def _group_id(name: str) -> str:
    """Returns a VLAN's or port channel's id. The 1 keeps PortChannel01 and PortChannel1 apart."""
    number = int("1" + "".join(filter(str.isdecimal, name)))
    return oid((_VLAN_IDS if name.startswith("Vlan") else _LAG_IDS) + number)
