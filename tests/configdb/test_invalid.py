import random

import pytest

from railwright.configdb.invalid import foreign_errors
from tests.configdb.oracle import (
    REAL,
    RELEASES,
    changed,
    entry_of,
    model_faults,
    mutations,
    place,
    real,
    small,
    verdicts,
    without,
)
from tests.fabrics import clos, rendered
from tests.shared import needs_shared


@needs_shared
@pytest.mark.parametrize("release", RELEASES)
def test_every_error_of_the_real_configurations_is_named(release):
    configs = [real(name) for name in REAL]
    ours = [model_faults(config, release) for config in configs]
    mended = [without(*pair) for pair in zip(configs, ours, strict=True)]
    assert verdicts(mended, release) == [[]] * len(REAL)
    # The line card has more faults than the checker lists, and they are all of one kind.
    linecard = ours.pop(1)
    assert {fault.split("|")[1].partition(":")[0] for fault in linecard}.isdisjoint(
        configs.pop(1)["PORT"]
    )
    for found, expected in zip(ours, verdicts(configs, release), strict=True):
        assert sorted(map(place, found)) == sorted(map(place, expected))


def test_shared_lanes_are_named():
    lanes = small()["PORT"]["Ethernet0"]["lanes"]
    assert foreign_errors(changed(small(), "PORT", "Ethernet4", "lanes", lanes), "202605") == [
        "PORT|Ethernet4 lanes: Ethernet0 has some of them too; correct the breakout"
    ]


@needs_shared
@pytest.mark.parametrize("release", RELEASES)
def test_no_mutation_is_accused_wrongly(release):
    accused = [config for config in mutations(small()) if foreign_errors(config, release)]
    assert len(accused) > 80
    sample = random.Random(release).sample(accused, 15)
    for config, expected in zip(sample, verdicts(sample, release), strict=True):
        found = foreign_errors(config, release)
        assert {*map(entry_of, found)} <= {*map(entry_of, expected)}, found


@pytest.mark.parametrize("release", RELEASES)
def test_valid_configurations_have_no_error(release):
    for config in (small(), *rendered(clos(version=release, ipv6=True)).values()):
        assert foreign_errors(config, release) == []


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (("SCHEDULER", "even"), "QUEUE|Ethernet0|3 scheduler: there is no SCHEDULER named even; add that entry, or remove the reference"),
        (("ACL_TABLE", "DATA"), "ACL_RULE|DATA|ONE: there is no ACL_TABLE named DATA; remove the entry, or add that one"),
        (("INTERFACE", "Ethernet0"), "INTERFACE|Ethernet0|10.0.0.0/31: there is no INTERFACE|Ethernet0; add it, with no fields"),
        (("BUFFER_PROFILE", "lossless", "pool", "[BUFFER_POOL|pool]"), "BUFFER_PROFILE|lossless pool: [BUFFER_POOL|pool] is an old image's form of reference; write pool"),
        (("PORT", "Ethernet4", "password", "hunter2"), "PORT|Ethernet4 password: SONiC's models have no such field; remove it"),
        (("PORT", "Ethernet4", "autoneg", "1"), "PORT|Ethernet4 autoneg: must be on or off; correct or remove it"),
        (("PORTCHANNEL", "PortChannel1", "admin_status"), "PORTCHANNEL|PortChannel1 admin_status: is required; add it"),
        (("CABLE_LENGTH", "AZURE", "Ethernet2", "5m"), "CABLE_LENGTH|AZURE Ethernet2: there is no PORT named Ethernet2; remove the field"),
    ],
)  # fmt: skip
def test_an_error_names_its_place_and_hint(change, fault):
    assert foreign_errors(changed(small(), *change), "202605") == [fault]


def test_an_empty_list_is_an_error_only_on_202505():
    config = changed(small(), "ACL_TABLE", "DATA", "ports", [])
    assert [*map(place, foreign_errors(config, "202505"))] == ["ACL_TABLE|DATA ports"]
    assert foreign_errors(config, "202511") == []


def test_a_table_with_no_model_is_no_error():
    assert foreign_errors(changed(small(), "SITE", "Ethernet99", "ports", []), "202505") == []
