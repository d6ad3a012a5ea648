"""Whenever `verify` proves randomly edited switches, real packets agree.

An edit that is proved stays, so later ones meet what it left. RAILWRIGHT_SEEDS runs it longer.
"""

import os
from collections import Counter
from random import Random

from railwright.lab.packets.errors import CannotExpress
from railwright.lab.packets.packet import GRE, ICMP, ICMPV6
from railwright.verify.proof import verify
from tests.fabrics import load
from tests.lab.packets.edits import EDITS, edited
from tests.lab.packets.guarded import (
    ADDRESSING,
    OWNERS,
    VERSIONS,
    configs_of,
    documents_of,
    guarded_lab,
)
from tests.lab.packets.neighbours import forget_all
from tests.lab.packets.probes import (
    ip_in_ip_ways,
    kinds_of_traffic,
    login_ways,
    missing,
    plain_ways,
    reflection_ways,
    wanted_traffic,
)

SEEDS = range(int(os.environ.get("RAILWRIGHT_SEEDS", "2")))
EDITS_PER_SEED = 30
_ERRORS = {(ICMP, 3), (ICMP, 11), (ICMPV6, 1), (ICMPV6, 2), (ICMPV6, 3), (ICMPV6, 4)}


class Jury:
    """A lab, and probes whose addresses are those from before any edit."""

    def __init__(self, lab):
        self.lab, self.wanted = lab, wanted_traffic(lab)
        self.logins = {name: way.attempt for name, way in login_ways(lab).items()}
        ways = plain_ways(lab) | (ip_in_ip_ways(lab) if lab.kernel.is_guest else {})
        self.hostile = {name: way.attempt for name, way in ways.items()} | reflection_ways(lab)
        for version in VERSIONS:
            addresses = {host: lab.address(host, version) for host in OWNERS}
            for sender, target in ((a, b) for a in OWNERS for b in OWNERS if not _is_with(a, b)):
                for kind, packet in kinds_of_traffic(addresses[sender], addresses[target]).items():
                    self.hostile[f"{sender} to {target}: IPv{version} {kind}"] = (
                        sender,
                        packet,
                        target,
                    )
        self._storage = lab.addresses("storage")

    def objections(self, configs):
        lab = self.lab
        for name, twin in lab.twins.items():
            if twin.saved != configs[name]:
                if twin.saved["INTERFACE"] != configs[name]["INTERFACE"]:
                    self._take_links_down(twin)
                twin.saved = configs[name]
                twin.dead_links.clear()
                twin.restart()
        lab.settle()
        forget_all(lab)
        found = [f"lost: {name}" for name in sorted(missing(lab, self.wanted))]
        probes = self.hostile | self.wanted
        deliveries = lab.send_all((sender, packet) for sender, packet, _ in probes.values())
        for (name, (sender, _, target)), delivery in zip(probes.items(), deliveries, strict=True):
            home = target if sender == "storage" else sender
            for arrival in filter(self._is_no_exception, delivery.arrivals):
                if arrival.host == "storage":
                    is_leak = target == "storage" and name in self.hostile
                else:
                    is_leak = not _is_with(home, arrival.host)
                found += [f"{arrival.host} got: {name}"] * is_leak
        entered = zip(self.logins, lab.connect_all(self.logins.values()), strict=True)
        return found + [f"logged in: {name}" for name, did in entered if did]

    def _take_links_down(self, twin):
        """Otherwise the peer of an address that goes would keep its routes for the hold time."""
        ends = (end for link in self.lab.wiring.links for end in link)
        twin.dead_links.update(end.name for end in ends if end.switch == twin.name)
        self.lab.follow()
        self.lab.network.converge(after_timers=True)

    def _is_no_exception(self, arrival):
        """`verify` states two: a switch's ICMP errors, and a mirror to a collector."""
        if not (packet := arrival.packet):
            return True
        is_error = (packet.protocol, packet.icmp_type) in _ERRORS
        is_collected = arrival.host == "storage" and packet.protocol == GRE
        return not (is_collected or (is_error and packet.source not in self._storage))


def _is_with(one, other):
    return one == other or (OWNERS[one] is not None and OWNERS[one] == OWNERS[other])


def walk(lab_for, seed, counts):
    """Plain namespaces judge each step. The guest, which unwraps tunnels, judges the last."""
    random, addressing = Random(seed), ADDRESSING[seed % 2]
    inputs, configs, kept = load(documents_of(addressing)), configs_of(addressing), []
    options = {"drops_reach_cpu": seed % 4 in (1, 2)}
    quick = Jury(guarded_lab(lab_for, addressing, **options))
    guest = Jury(guarded_lab(lab_for, addressing, in_guest=True, **options))
    for _ in range(EDITS_PER_SEED):
        edit = random.choice(EDITS)
        switch, tables = edit(random, configs)
        after = configs | {switch: edited(configs[switch], tables)}
        if after == configs:
            continue
        story = f"seed {seed}: after {kept}, on {switch}: {tables}"
        if verify(inputs.topologies["f"], inputs.claims["f"], after).findings:
            counts["refused"] += 1
            if edit.__name__ in ("rule_field", "lost_rule", "added_rule", "redirect"):
                counts["refused and tried"] += 1
                counts["refused and refuted"] += bool(quick.objections(after))
            continue
        counts.update(["proved", f"proved {edit.__name__}"])
        try:
            assert quick.objections(after) == [], story
        except CannotExpress:
            assert guest.objections(after) == [], story
        else:
            configs, kept = after, [*kept, (switch, tables)]
    assert guest.objections(configs) == [], f"seed {seed}: after {kept}"


def test_what_verify_proves_holds_for_real_packets(lab_for):
    counts = Counter()
    for seed in SEEDS:
        walk(lab_for, seed, counts)
    print(dict(sorted(counts.items())))
    edits = len(SEEDS) * EDITS_PER_SEED
    assert counts["proved"] - counts["proved harmless"] >= edits // 4
    assert counts["refused"] >= edits // 4
    assert counts["refused and refuted"] >= len(SEEDS)
