import random
import shutil
import sys

import pytest

from railwright.common.errors import UserError
from railwright.configdb.config import loads
from railwright.configdb.invalid import foreign_errors
from railwright.configdb.yang import Models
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
)
from tests.fabrics import clos, intent, rendered
from tests.shared import SHARED, needs_shared
from tests.yang import models

pytestmark = needs_shared
each_release = pytest.mark.parametrize("release", RELEASES)


@each_release
def test_it_agrees_on_real_and_rendered_configurations(release):
    fabric = rendered([*clos(version=release, ipv6=True), intent("red/job", [0, 4])])
    configs = [*map(real, REAL), fabric["leaf-0-0"], fabric["spine-0"]]
    for config, expected in zip(configs, verdicts(configs, release), strict=True):
        found = {*map(place, models(release).errors(config))}
        assert found >= {*map(place, expected)}
        assert found == {*map(place, model_faults(config, release))}


@each_release
def test_it_agrees_on_mutations(release):
    sample = random.Random(release).sample([*mutations(small())], 40)
    sample.append(changed(small(), "ACL_TABLE", "DATA", "ports", []))
    for config, expected in zip(sample, verdicts(sample, release), strict=True):
        found = models(release).errors(config)
        assert bool(found) == bool(expected), (found, expected)
        # The checker takes out what is at fault, and then reports what referred to that.
        for first in expected[:1]:
            assert any(error.startswith(entry_of(first)) for error in found)


@each_release
def test_it_confirms_whatever_is_named_without_it(release):
    for config in mutations(small()):
        named = {*map(entry_of, foreign_errors(config, release))}
        assert named <= {*map(entry_of, models(release).errors(config))}


def test_202505_loses_the_leaf_lists_of_a_grouping_as_its_gcu_does():
    config = loads((SHARED / "data/gcu-tenancy/rendered.json").read_bytes())
    errors = models("202505").errors(config)
    assert {error.split()[1] for error in errors} == {"route_map_in:", "route_map_out:"}
    assert models("202605").errors(config) == []


def test_several_errors_are_named_at_once():
    config = changed(small(), "WRED_PROFILE", "marks")
    config = changed(config, "PORT", "Ethernet4", "mtu", "1")
    config = changed(config, "PORT", "Ethernet8", "lanes")
    config = changed(config, "DSCP_TO_TC_MAP", "AZURE", "3", "high")
    config = changed(config, "VLAN_MEMBER", "Vlan10", value={})
    config = changed(config, "SITE", "anything", "goes", "here")
    assert sorted(models("202605").errors(config)) == [
        "DSCP_TO_TC_MAP|AZURE 3: is not a value that the models allow",
        "PORT|Ethernet4 mtu: is out of range",
        "PORT|Ethernet8 lanes: is required",
        "QUEUE|Ethernet0|3 wred_profile: refers to no WRED_PROFILE entry",
        "VLAN_MEMBER|Vlan10: the key must be NAME|PORT; correct or remove it",
    ]
    assert models("202605").has_table("QUEUE")
    assert not models("202605").has_table("SITE")


@pytest.mark.parametrize(
    "change",
    [
        ("TACPLUS", "global", "passkey", 'hunter2 "with" <spaces>'),
        ("TACPLUS", "global", "passkey", "hunter2\x1b"),
        ("TACPLUS", "global", "auth_type", "hunter2"),
        ("SNMP_COMMUNITY", "hunter2", "TYPE", "neither"),
        ("SNMP_COMMUNITY", "hunter2 '\"@,", "TYPE", "RO"),
    ],
)
def test_no_secret_is_shown(change):
    errors = models("202605").errors(changed(small(), *change))
    assert [error.partition("|")[0] for error in errors] == [change[0]]
    assert "hunter2" not in errors[0]


def test_a_folder_without_usable_models_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"holds no \.yang file; copy the whole"):
        Models(tmp_path)
    shutil.copy(SHARED / "sonic-yang/202605/sonic-queue.yang", tmp_path)
    with pytest.raises(UserError, match=r"sonic-queue\.yang cannot be loaded: .*not found"):
        Models(tmp_path)


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "oopt_gnpy_libyang", None)
    with pytest.raises(UserError, match=r"pip install '\.\[yang\]'"):
        Models(SHARED / "sonic-yang/202605")


@each_release
@pytest.mark.parametrize(
    ("table", "key"),
    [
        ("INTERFACE", "Ethernet0|10.0.0.1"),
        ("BUFFER_PG", "Ethernet0|9"),
        ("PORTCHANNEL_MEMBER", "bond0|Ethernet0"),
    ],
)
def test_a_bad_part_of_a_key_is_named_with_the_other_errors(table, key, release):
    config = {table: {key: {}}, "QUEUE": {"CPU|0": {"scheduler": "absent"}}}
    found = models(release).errors(config)
    assert [*map(place, found)] == [f"{table}|{key}", "QUEUE|CPU|0 scheduler"]
