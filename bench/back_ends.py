"""Move a fabric from ACLs to VRFs and back in the packet lab, with traffic running.

Its hosts are on port channels, sub-interfaces and a VLAN, and the tenants swap nodes half way. It
exits with 1 if a packet reaches another owner, or a step leaves a host without a peer or service.
"""

import asyncio
import sys
from itertools import permutations, product
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.lab.packets.guest import guest
from railwright.lab.packets.lab import Login, PacketLab
from railwright.lab.packets.packet import Packet
from railwright.lab.packets.wiring import Wiring
from tests.executor.lab import lab_of
from tests.fabrics import clos, intent, spec_of, topology_of
from tests.lab.packets.fabrics import SPINE, with_every_form, with_ipv6_links

NODES, VERSIONS, NFS = [f"n{number}" for number in range(6)], (4, 6), 2049
FIRST, SECOND = {"red": (0, 3, 4), "blue": (1, 5)}, {"blue": (0, 3, 4), "red": (1, 2, 5)}
STEPS = [
    ("VRFs, without consent", "Vrf", FIRST, False),
    ("VRFs, with consent", "Vrf", FIRST, True),
    ("the tenants swap nodes", "Vrf", SECOND, False),
    ("ACLs again", "Acl", SECOND, True),
]


def fabric(backend, owners):
    service = {"name": "store", "prefixes": ["192.0.2.0/24", "2001:db8:5::/64"], "tenants": ["red"]}
    isolation = {"backend": backend, "services": [service]}
    documents = with_every_form(with_ipv6_links(clos(6, 1, ipv6=True, isolation=isolation)))
    storage = {"addresses": ["192.0.2.1/24", "2001:db8:5::1/64"], "peer": {"external": "storage"}}
    spec_of(documents, SPINE)["ports"].append({"name": "Ethernet12", **storage})
    for tenant, vlan in (("red", 101), ("blue", 102)):
        spec_of(documents, tenant)["fabrics"] = [{"name": "f", "vrf": f"Vrf{vlan}", "vlan": vlan}]
    return documents + [intent(f"{owner}/job", nodes) for owner, nodes in owners.items()]


def peers(owners):
    return {pair for nodes in owners.values() for pair in permutations((f"n{n}" for n in nodes), 2)}


def faults_at_rest(lab, packets, owners):
    reached = {(d.sender, host) for d in lab.send_all(packets) for host in d.hosts}
    logins = [Login(node, lab.address("storage", v), NFS) for node, v in product(NODES, VERSIONS)]
    wrongly_served = (
        login.host
        for login, is_open in zip(logins, lab.connect_all(logins), strict=True)
        if is_open != (int(login.host[1:]) in owners["red"])
    )
    return {*(reached ^ peers(owners)), *((host, "storage") for host in wrongly_served)}


async def main():
    documents, before, failed = fabric("Acl", FIRST), FIRST, False
    with guest(print) as kernel:
        async with lab_of(documents, shuffle=Random(0)) as run:
            await run.apply(documents)
            lab = PacketLab(kernel, Wiring.of(topology_of(documents)), run.twins.values())
            lab.listen("storage", NFS)
            packets = [
                (sender, Packet(lab.address(sender, version), lab.address(receiver, version)))
                for (sender, receiver), version in product(permutations(NODES, 2), VERSIONS)
            ]
            for title, backend, owners, consent in STEPS:
                with lab.flood(packets) as flood:
                    await run.apply(fabric(backend, owners), allow_disruption=consent)
                    lab.settle()
                heard = zip(packets, flood.heard, strict=True)
                counts = [((s, r), len(n)) for (s, _), found in heard for r, n in found.items()]
                faults = {pair for pair, _ in counts} - peers(before) - peers(owners)
                faults |= faults_at_rest(lab, packets, owners)
                lost = max(flood.rounds - count for _, count in counts)
                reasons = ", ".join(sorted({*run.reasons.values()}))
                print(f"{title}: {reasons}; a pair lost up to {lost} of {flood.rounds} rounds")
                for sender, receiver in sorted(faults):
                    print(f"  WRONG: from {sender} to {receiver}")
                before, failed = owners, failed or bool(faults)
    return failed


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
