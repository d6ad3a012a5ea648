"""Checks that a leaf has what the VRF back end needs to move its ports."""

from collections.abc import Iterator, Mapping

from railwright.cli.doctor.access import Check, Status
from railwright.common.text import counted, listed
from railwright.configdb.config import Config
from railwright.sonic.router_interfaces import read_routers
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

_READ_BACK = "read-back"


async def read_back_check(client: SwitchClient, blocks_writes: Status) -> Check:
    """Tries the reads that confirm a move. Without them, no port is granted."""
    try:
        known = await client.read_table("STATE_DB", "INTERFACE_TABLE")
        await client.read_table("APPL_DB", "NEIGH_TABLE")
        routers = await read_routers(client, known)
    except SwitchError as error:
        hint = "let the login read STATE_DB, APPL_DB, COUNTERS_DB and ASIC_DB"
        return Check(_READ_BACK, blocks_writes, f"no move can be confirmed: {error}; {hint}")
    if routers is None:
        problem = "ASIC_DB lists no router interface, or COUNTERS_DB no port"
        return Check(_READ_BACK, blocks_writes, f"{problem}; see that swss and syncd are running")
    return Check(_READ_BACK, "ok", f"the ASIC lists {counted(len(routers), 'router interface')}")


def vrf_checks(
    topology: Topology, leaf: str, config: Config, claims: Mapping[str, Claim]
) -> Iterator[Check]:
    """Checks the VRFs that an External underlay provides. A tenant may not use every leaf."""
    if topology.fabric.spec.underlay != "External":
        return
    found = config.get("VRF", {})
    absent = {owner: vrf.name for owner, vrf in topology.vrfs.items() if vrf.name not in found}
    if not absent:
        yield Check("vrfs", "ok", f"it has the VRFs of {counted(len(topology.vrfs), 'tenant')}")
        return
    lacking = (claim for claim in claims.values() if claim.owner in absent)
    is_needed = any(port.switch == leaf for claim in lacking for port in claim.ports)
    status: Status = "failed" if is_needed and topology.is_writable(leaf) else "warning"
    problem = f"it has no {listed(sorted(absent.values()))}, so no port can join that VRF here"
    hint = "an External underlay must provide it, so add it, or correct the Tenant's vrf"
    yield Check("vrfs", status, f"{problem}; {hint}")
