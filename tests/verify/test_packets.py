"""The algebra of packets and the reading of a table, against a packet-by-packet walk."""

import random
from itertools import product

import pytest

from railwright.verify.model.acl import acl_tables
from railwright.verify.model.filtering import may_drop, surely_drops
from railwright.verify.model.packets import Field, having, sent_from, sent_to
from railwright.verify.model.traffic import addresses

PACKETS = [*product(range(8), range(4), (6, 17, 47), (1, 2, 3))]


def one(destination, source, protocol, port):
    headers = having(Field.PROTOCOL, protocol) & having(Field.DESTINATION_PORT, port)
    headers &= sent_from(addresses(f"10.0.1.{source}/32"))
    return sent_to(addresses(f"10.0.0.{destination}/32"), headers)


def random_rule(rng):
    """Its entry, and the packets that it matches."""
    entry, met = {"IP_TYPE": "IPV4ANY"}, set(PACKETS)
    for index, field, net in ((0, "DST_IP", "10.0.0"), (1, "SRC_IP", "10.0.1")):
        if rng.random() < 0.6:
            bits = rng.randrange(3)
            first = rng.randrange(8) >> bits << bits
            entry[field] = f"{net}.{first}/{32 - bits}"
            met = {p for p in met if p[index] >> bits == first >> bits}
    if rng.random() < 0.4:
        protocol = rng.choice((6, 17))
        entry["IP_PROTOCOL"] = str(protocol)
        met = {p for p in met if p[2] == protocol}
    if rng.random() < 0.4:
        low = rng.randint(1, 2)
        entry["L4_DST_PORT_RANGE"] = f"{low}-{low + 1}"
        met = {p for p in met if p[2] != 47 and low <= p[3] <= low + 1}
    action = rng.choice(("DROP", "FORWARD"))
    return entry | {"PRIORITY": str(rng.randint(1, 8)), "PACKET_ACTION": action}, met


@pytest.mark.parametrize("seed", range(25))
def test_a_table_drops_what_a_walk_through_its_rules_drops(seed):
    rng = random.Random(seed)
    rules = [random_rule(rng) for _ in range(rng.randint(1, 14))]
    config = {
        "ACL_TABLE": {"T": {"type": "L3", "ports": ["p"]}},
        "ACL_RULE": {f"T|{n}": entry for n, (entry, _) in enumerate(rules)},
    }
    (table,) = acl_tables(config)
    surely, maybe = surely_drops(table, "p"), may_drop(table, "p")
    for packet in PACKETS:
        met = [entry for entry, matched in rules if packet in matched]
        top = max((entry["PRIORITY"] for entry in met), default=None)
        actions = {entry["PACKET_ACTION"] for entry in met if entry["PRIORITY"] == top}
        assert bool(surely & one(*packet)) == (actions == {"DROP"})
        assert bool(maybe & one(*packet)) == ("DROP" in actions)
