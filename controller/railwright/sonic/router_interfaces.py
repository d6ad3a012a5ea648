"""Reads which virtual router each interface is in, from the ASIC's own tables.

COUNTERS_RIF_NAME_MAP names a router interface up to a second after it is created, and never if RIF
counters are off. So ASIC_DB says which exist, and one that the map lacks is named by its port.
"""

import asyncio
from collections.abc import Collection

from railwright.configdb.config import Entry, Table
from railwright.configdb.facts import DEFAULT_ROUTER
from railwright.configdb.interfaces import short_form
from railwright.sonic.switch import SwitchClient

_ATTRIBUTE = "SAI_ROUTER_INTERFACE_ATTR_"
_LOOPBACK = "SAI_ROUTER_INTERFACE_TYPE_LOOPBACK"


async def read_routers(client: SwitchClient, known: Collection[str]) -> dict[str, str] | None:
    """Returns each interface's virtual router, or None if orchagent has not started.

    `known` has the interfaces in STATE_DB, which show how a sub-interface's name is spelt.
    """
    objects, names, links = await asyncio.gather(
        _read_objects(client, "ROUTER_INTERFACE"),
        _read_names(client, "COUNTERS_RIF_NAME_MAP"),
        _read_names(client, "COUNTERS_PORT_NAME_MAP"),
    )
    # orchagent's first router interface is a loopback in the default VRF.
    loopbacks = {id_ for id_, entry in objects.items() if _get(entry, "TYPE") == _LOOPBACK}
    if not loopbacks or not links:
        return None
    default = _router(objects[min(loopbacks, key=lambda id_: (len(id_), id_))])
    unnamed = [objects[id_] for id_ in objects.keys() - names.keys() - loopbacks]
    if any(_link(entry) not in links for entry in unnamed):
        links |= await _read_channels_and_vlans(client)
    routers = {}
    for id_, entry in objects.items():
        router = DEFAULT_ROUTER if _router(entry) == default else _router(entry)
        for name in [names[id_]] if id_ in names else _names_by_link(entry, links, known):
            routers[name] = router
    return routers


def _names_by_link(entry: Entry, links: dict[str, str], known: Collection[str]) -> list[str]:
    """Returns none for a loopback or another line card's port, and both spellings if in doubt."""
    link, tag = links.get(_link(entry)), _get(entry, "OUTER_VLAN_ID")
    if not (link and tag):
        return [link] if link else []
    spellings = [f"{link}.{tag}", f"{short_form(link)}.{tag}"]
    return [name for name in spellings if name in known] or spellings


async def _read_channels_and_vlans(client: SwitchClient) -> dict[str, str]:
    channels, vlans = await asyncio.gather(
        _read_names(client, "COUNTERS_LAG_NAME_MAP"), _read_objects(client, "VLAN")
    )
    return channels | {id_: f"Vlan{e.get('SAI_VLAN_ATTR_VLAN_ID')}" for id_, e in vlans.items()}


async def _read_objects(client: SwitchClient, kind: str) -> Table:
    """Returns objects by ID. One that is deleted while the switch lists them comes empty."""
    rows = await client.read_table("ASIC_DB", f"ASIC_STATE:SAI_OBJECT_TYPE_{kind}")
    return {key.removeprefix(f"SAI_OBJECT_TYPE_{kind}:"): e for key, e in rows.items() if e}


async def _read_names(client: SwitchClient, name_map: str) -> dict[str, str]:
    ids = await client.read_entry("COUNTERS_DB", name_map)
    return {str(id_): name for name, id_ in ids.items() if name}


def _router(entry: Entry) -> str:
    return _get(entry, "VIRTUAL_ROUTER_ID")


def _link(entry: Entry) -> str:
    return _get(entry, "PORT_ID") or _get(entry, "VLAN_ID")


def _get(entry: Entry, attribute: str) -> str:
    return str(entry.get(_ATTRIBUTE + attribute, ""))
