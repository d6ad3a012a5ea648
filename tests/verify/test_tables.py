"""The lists of what `verify` understands, against SONiC's models and real configurations."""

import json
import random
from functools import cache

import pytest

from railwright.configdb.yang_schema import read_module, table_shapes
from railwright.verify.model.tables import HARMLESS, MODELLED, UNMODELLED
from railwright.verify.proof import verify
from tests import released
from tests.fabrics import load
from tests.shared import ROOT, SHARED, needs_shared
from tests.verify.example import example, proof

RELEASES = ["202505", "202605"]
LISTED = [*MODELLED, *HARMLESS, *UNMODELLED]


@cache
def tables(release):
    """The modules of events describe notifications, and no table."""
    files = (SHARED / "sonic-yang" / release).glob("*.yang")
    shapes = table_shapes(read_module(file.read_text()) for file in files)
    return {name: s.node for name, s in shapes.items() if not s.module.startswith("sonic-events-")}


def test_no_table_is_in_two_lists():
    assert len(LISTED) == len(set(LISTED))


@needs_shared
@pytest.mark.parametrize("release", RELEASES)
def test_every_table_of_sonics_models_is_in_a_list(release):
    assert len(tables(release)) > 150
    assert tables(release).keys() - LISTED == set()


@needs_shared
def test_only_the_dialects_tables_are_listed_without_a_model():
    unmodelled = set(LISTED).difference(*map(tables, RELEASES))
    assert unmodelled == {"ARS_INTERFACE", "ARS_NEXTHOP", "ARS_OBJECT", "ARS_PROFILE"}


@needs_shared
@pytest.mark.parametrize("release", RELEASES)
def test_every_field_of_a_modelled_table_is_in_a_list(release):
    unlisted = [
        (name, field.name)
        for name, table in tables(release).items()
        if (known := MODELLED.get(name))
        for entry in table.members.values()
        for field in entry.members.values()
        if field.kind != "list" and field.name not in {*known.understood, *known.unmodelled}
    ]
    assert unlisted == []


@needs_shared
def test_each_unmodelled_table_is_named_and_no_harmless_one_is():
    found = proof({f"{table}|x": {"a": "b"} for table in (*UNMODELLED, *HARMLESS)}).findings
    assert {(f.kind, f.cause) for f in found} == {("Unmodelled", table) for table in UNMODELLED}


@needs_shared
def test_real_switches_hold_no_unknown_table_or_field():
    files = [*(SHARED / "data/sonic/configs").glob("*.json")]
    assert files
    for file in files:
        config = json.loads(file.read_text())
        edits = {f"{t}|{k}": entry for t, rows in config.items() for k, entry in rows.items()}
        assert [str(f) for f in proof(edits).findings if f.kind.startswith("Unknown")] == []


def test_the_manual_names_every_table_that_proves_nothing():
    manual = (ROOT / "docs/reference/verify.md").read_text()
    families = ("DASH_", "NVGRE_", "VXLAN_", "VNET", "SRV6_", "MCLAG_", "FG_NHG", "NAT_")
    assert [t for t in UNMODELLED if f"`{t}`" not in manual and not t.startswith(families)] == []


@pytest.mark.parametrize("case", released.CASES)
def test_what_the_last_release_left_is_not_proved(case):
    inputs = load(released.documents(case))
    found = verify(inputs.topologies["f"], inputs.claims["f"], released.configs(case)).findings
    where = {(f.kind, switch) for f in found for switch in (f.switch, *f.also)}
    assert {("NoDefaultDeny", "leaf-0-0"), ("NoDefaultDeny", "leaf-1-0")} <= where
    assert {
        ("TunnelOpen", "leaf-0-0"),
        ("LoginsOpen", "leaf-0-0"),
        ("LoginsOpen", "spine-1"),
    } <= where


ODD = [
    "",
    "0",
    "-1",
    "x",
    "::/0",
    "10.128.0.9",
    "Ethernet8",
    "a|b",
    "1-",
    "9" * 5000,
    ["a", "b"],
    [],
]


@needs_shared
@pytest.mark.parametrize("seed", range(8))
def test_no_value_or_key_however_odd_stops_it(seed):
    rng, config = random.Random(seed), example()[1]["leaf-0"]
    for _ in range(12):
        edits = {}
        for table in rng.sample(sorted(MODELLED), 30):
            odd = "|".join(str(rng.choice(ODD)) for _ in range(rng.randint(1, 4)))
            key = rng.choice([*config.get(table, ()), odd])
            fields = [*(MODELLED[table].understood if MODELLED[table] else ["state"])]
            edits[f"{table}|{key}"] = {rng.choice(fields): rng.choice(ODD) for _ in range(3)}
        assert proof(edits).findings
